"""What kernels are written with: decorators, array types, intrinsics, and their cache."""
