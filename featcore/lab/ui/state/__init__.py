"""What one visitor has chosen and brought, and the cached stages that follow from it."""
