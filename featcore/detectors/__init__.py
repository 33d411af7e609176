"""One file a detector. `featcore.methods` lists them."""
