mod packing;
mod scaling;
