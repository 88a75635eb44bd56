"""The report of a recommendation: one HTML file that works offline and prints well."""
