"""The files in a study's folder, and the demo's settings. `bandpick --help` imports this: keep it light."""

REPORT, BANDS, MODEL, RESULTS, STUDY = "report.html", "bands.csv", "model.json", "results.bandpick", "study.json"
DEMO_PLOTS = [f"plots/{name}.png" for name in ("score", "stability", "score_vs_stability", "exec_time", "selection")]
# An RMSE of 1.5 puts 95 % of the results within 3 points of the true fat content.
DEMO_SETTINGS = {"max_error": 1.5, "target_unit": "%", "product": "minced meat", "random_state": 0}
CANDIDATE = "best-candidate.json"  # beside a model of the full spectrum
