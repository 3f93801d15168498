# What one stage of remember or recall did.
string stage
string detail
float64 ms
