"""What keys are made of: verified points, and epipolar lines as lenses bend them."""
