"""The models. `registry` names them."""
