"""Regions that mix fuel and air alike: PCA similarity and K-means on moments."""
