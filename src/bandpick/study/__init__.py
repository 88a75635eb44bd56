"""The verdict on one data set, its report and the exported model."""
