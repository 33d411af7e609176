"""What all visitors share: the memory plan, the queue, the cache, the scripts."""
