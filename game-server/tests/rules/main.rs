mod combat;
mod harness;
mod monsters;
mod movement;
mod sessions;
