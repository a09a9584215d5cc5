mod building;
mod generated;
mod movement;
mod routes;
mod scenery;
mod sight;
mod tiles;
