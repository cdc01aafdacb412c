-- One row per point, predictor and metric as its artifact gives it, with the dimensions that the evidence decided.
-- scope: artifact
-- kept: view
-- replaces: deployed
select * from raw_predictions
