# The scorer's seven parts, from 0 to 1. A part that was not scored is NaN.
float64 shape
float64 colour
float64 size
float64 texture
float64 aspect
float64 context
float64 semantic
