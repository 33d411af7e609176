"""Answer keys: what says where a point of A really lies in B. All work in original pixels."""
