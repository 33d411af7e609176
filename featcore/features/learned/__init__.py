"""Networks from kornia, which `featcore[learned]` installs. Only running one imports torch."""
