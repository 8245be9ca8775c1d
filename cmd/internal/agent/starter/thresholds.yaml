version: 1
min_pass_rate: 0.9
# One failed case of these severities fails the gate.
zero_tolerance_severity: [blocking]
