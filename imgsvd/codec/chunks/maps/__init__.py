"""The maps coding: frames as sums of weighted maps, and the maps as lapped cosines."""
