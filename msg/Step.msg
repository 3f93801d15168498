# What one layer of the chain did.
string layer   # static, dynamic, conceptual or ai
string status  # found, miss, skipped or not_reached
string detail
float64 ms
