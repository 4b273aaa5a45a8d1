"""The exponential and the convex mixture, which contain two models as their boundary cases."""
