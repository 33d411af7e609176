"""One file a descriptor. `featcore.methods` lists them."""
