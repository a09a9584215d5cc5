mod bodies;
mod draft;
mod heightmaps;
mod mistakes;
mod queries;
mod quests;
mod zones;
