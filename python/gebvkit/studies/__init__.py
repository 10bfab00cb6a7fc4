"""The experiments of the two papers, and the advice that is drawn from them."""
