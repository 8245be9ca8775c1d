# Every tool needs a risk: low, medium, high or critical.
version: 1
review_required_risk_tiers: [high, critical]
tools: {}
