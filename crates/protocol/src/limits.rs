//! Every limit that two roles must agree on, each with its reason.

use std::time::Duration;

/// Bytes in a state-link datagram. This passes any tunnel unfragmented; laminar's own
/// fragmentation corrupts reordered messages.
pub const DATAGRAM_BYTES: usize = 1200;

/// What is left of a datagram after the link's id and counter (12), laminar's header (5) and the
/// authentication tag (16).
pub const PAYLOAD_BYTES: usize = DATAGRAM_BYTES - 33;

/// Bytes in one bus message. Content packs, the only larger thing, travel in pieces.
pub const BUS_MESSAGE_BYTES: usize = 16 << 20;

/// Bytes in one piece of a content pack.
pub const PACK_PIECE_BYTES: usize = 1 << 20;

/// Bytes in a content pack. Every role holds the whole pack in memory.
pub const PACK_BYTES: usize = 512 << 20;

/// MiB in a file of settings, a scenario, a trace or results. The largest in real use has a few.
pub const INPUT_FILE_MIB: u64 = 64;

/// Bytes in one model or level with its buffers and images. Most of a pack may be one level.
pub const MODEL_BYTES: usize = 480 << 20;

/// Triangles in one animated model. On `low`, the CPU skins it for each pose.
pub const ANIMATED_TRIANGLES: usize = 100_000;

/// Triangles in a level, or in a model that never moves. So many take 1.6 GB to load.
pub const LEVEL_TRIANGLES: usize = 5_000_000;

/// Nodes, joints included, in one animated model.
pub const MODEL_NODES: usize = 1024;

/// Nodes in any glTF file. A town that is built from a kit has tens of thousands.
pub const LEVEL_NODES: usize = 250_000;

/// Pixels along a texture's side. Every Vulkan device supports this.
pub const TEXTURE_SIDE: u32 = 4096;

/// Entities in one zone instance. An id has 17 bits for its slot, and the last slot means none.
pub const ZONE_ENTITIES: usize = (1 << 17) - 1;

/// Metres along a zone's side: 256 regions, each of which is named by a byte an axis.
pub const ZONE_METRES: f32 = 8192.0;

/// The height of a heightmap's white.
pub const TERRAIN_METRES: f32 = 2000.0;

/// The heights that anything in a zone may have, within the 4,096 m that the state link can carry.
pub const ALTITUDES: std::ops::RangeInclusive<f32> = -1000.0..=3000.0;

/// Zone instances in one world process. Private ones use up their budget long before.
pub const ZONES: usize = 4096;

/// Load tests' fields in one world process.
pub const FIELDS: usize = 256;

/// Kinds of item that a character can buy back.
pub const BUY_BACKS: usize = 12;

/// Kinds of class, monster or skill in a pack. Each is named by one byte on the wire.
pub const KINDS: usize = 256;

/// Skills on one character. They fit the digit keys under one hand.
pub const SKILL_SLOTS: usize = 6;

/// Bytes in a character's name, which is sent whenever the character enters a region.
pub const NAME_BYTES: usize = 48;

/// Characters that one effect can touch, nearest first. It bounds the cost of a crowd.
pub const EFFECT_TARGETS: usize = 16;

/// Ticks by which a hit may be rewound: 300 ms covers interpolation, video and an ordinary
/// round trip, and stops a stalled player from hitting someone who left long ago.
pub const LAG_COMPENSATION_TICKS: usize = 10;

/// Metres from a player to the edge of their area of interest.
pub const VIEW_METRES: f32 = 40.0;

/// Metres from a player to the edge of the far ring, whose characters are drawn on `medium` and `high`.
pub const FAR_METRES: f32 = 200.0;

/// Ticks between two chunks of a far region. Who is that far moves a few pixels in them.
pub const FAR_TICKS: u32 = 8;

/// Ticks for which a wish for a far ring holds. A node repeats it four times as often.
pub const FAR_LEASE_TICKS: u8 = 64;

/// Metres that a skill may reach, so that an attacker is always within its victim's view.
pub const RANGE_METRES: f32 = 30.0;

/// Inputs that may wait for their tick, or for their acknowledgement. Past this the newest is
/// not made, so a stalled link stops the character instead of queueing a long walk.
pub const PENDING_INPUTS: usize = 16;

/// Silence after which a state link, or a bus connection, counts as dead.
pub const PEER_TIMEOUT: Duration = Duration::from_secs(5);

/// Silence after which a node lets go of a player's held keys. The page repeats them every 100 ms.
pub const CONTROLS_TIMEOUT: Duration = Duration::from_millis(250);

/// How long a character stays in the world without a connection: enough for a reload.
pub const SESSION_GRACE: Duration = Duration::from_secs(20);

/// How long a ticket or a signed admin call is valid. It allows for clocks some seconds apart.
pub const SIGNATURE_LIFETIME: Duration = Duration::from_secs(60);

/// Characters in the cluster secret and the admin token. Shorter ones can be guessed offline.
pub const SECRET_CHARACTERS: usize = 16;

/// Bytes in an HTTP request's body. A browser's SDP offer is under 16 KiB.
pub const HTTP_BODY_BYTES: usize = 128 << 10;

/// Bytes in a message from the page.
pub const CHANNEL_MESSAGE_BYTES: usize = 4096;

/// New guests a minute from one address. A classroom behind one router fits.
pub const GUESTS_PER_MINUTE: u32 = 60;

/// Players who may wait in the queue. Any more would wait for hours.
pub const QUEUED_PLAYERS: usize = 10_000;

/// Bots in one request, which is one database transaction.
pub const BOTS_PER_REQUEST: usize = 500;

/// Kinds of item, of quest, of NPC or of loot table in a pack. Each is named by 16 bits.
pub const ENTRIES: usize = u16::MAX as usize;

/// Gold in one purse. JSON's numbers are exact up to 2^53, and so are sums of a few purses.
pub const GOLD: u64 = 1_000_000_000_000;

/// Items that one character can hold, whatever its bag. Each is a row that is read on entering.
pub const HELD_ITEMS: usize = 10_000;

/// Kinds of item on one side of a trade.
pub const TRADE_LOTS: usize = 12;

/// Quests under way at once.
pub const QUEST_LOG: usize = 20;

/// Metres within which a player can deal with an NPC.
pub const TALK_METRES: f32 = 4.0;

/// Metres within which two players can trade.
pub const TRADE_METRES: f32 = 20.0;

/// Players in a party.
pub const PARTY_MEMBERS: usize = 5;

/// Characters in a guild. Its whole list is sent when it changes.
pub const GUILD_MEMBERS: usize = 200;

/// Characters in a chat message.
pub const CHAT_CHARACTERS: usize = 300;

/// Chat messages that may wait for one player. Past this the oldest is dropped.
pub const WAITING_CHAT_MESSAGES: usize = 64;

/// Registrations, sign-ins and changes to accounts in a minute from one address.
pub const ACCOUNT_REQUESTS_PER_MINUTE: u32 = 60;

/// Characters on one account.
pub const ACCOUNT_CHARACTERS: usize = 8;

/// Characters in a password. Any phrase fits, and the shortest still outlasts the limits on guessing.
pub const PASSWORD_CHARACTERS: std::ops::RangeInclusive<usize> = 8..=256;

/// Bytes of receipts in one audit, which holds those of 100,000 bots.
pub const RECEIPTS_BYTES: usize = 64 << 20;

/// Rigid bodies in one zone instance. With the largest ground, they fit one bus message.
pub const ZONE_BODIES: usize = 16_384;

/// Rigid bodies that a physics service steps for one world, so that others find room.
pub const WORLD_BODIES: usize = 4 * ZONE_BODIES;

/// Samples of height in all the ground that one zone instance's bodies roll on: four square kilometres.
pub const GROUND_SAMPLES: usize = 1_200_000;

/// Triangles of levels and props that one zone instance's bodies can hit.
pub const FIXED_TRIANGLES: usize = 250_000;

/// Rocks, trunks and walls that one zone instance's bodies can hit.
pub const FIXED_SOLIDS: usize = 16_384;

/// Half of a body's width. A smaller one is lost in its pose's rounding, and a larger one touches
/// too many others.
pub const BODY_HALF_METRES: std::ops::RangeInclusive<f32> = 0.02..=16.0;

/// Metres a second for a body. A step's travel then fits two bytes an axis.
pub const BODY_SPEED: f32 = 100.0;

/// Characters that push the bodies of one zone instance.
pub const PUSHERS: usize = 4096;

/// Blasts and other pushes in one step of one zone instance. Later ones are dropped.
pub const STEP_PUSHES: usize = 1024;

/// Bytes of keys and values in one script's store. All of it is read when the script loads.
pub const SCRIPT_STORE_BYTES: usize = 64 << 10;

/// Rows in a zone's leaderboard.
pub const HIGH_SCORES: usize = 10;

/// Messages a second from a page. Its busiest player sends a tenth of this.
pub const CHANNEL_MESSAGES_PER_SECOND: u32 = 1000;

/// Bytes and media sections in an SDP offer. A browser's has three, in under 16 KiB.
pub const OFFER_BYTES: usize = 64 << 10;
pub const OFFER_SECTIONS: usize = 8;

/// People who may watch one player. Each costs the node that player's bandwidth again.
pub const WATCHERS: usize = 8;

/// Characters in the secret from which a link to watch is derived. The shortest cannot be guessed.
pub const WATCH_KEY_CHARACTERS: std::ops::RangeInclusive<usize> = 22..=64;

/// Attempts to watch in a minute from one address. A page tries every second while its player reloads.
pub const WATCHES_PER_MINUTE: u32 = 240;

/// Requests to reserve or to connect in a minute for one character. The queue takes one a second.
pub const JOINS_PER_MINUTE: u32 = 600;

/// HTTP connections to one process, and from one address. A page opens up to seven.
pub const HTTP_CONNECTIONS: usize = 16_384;
pub const HTTP_CONNECTIONS_PER_ADDRESS: usize = 512;

/// Bytes in an HTTP request's line and headers.
pub const HTTP_HEAD_BYTES: usize = 64 << 10;

/// How long an HTTP connection may take over a request's head. It outlasts a proxy's idle minute.
pub const HTTP_HEAD_TIMEOUT: Duration = Duration::from_secs(75);

/// How long a request may take over its JSON body.
pub const HTTP_BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Requests to the API in a minute from one address. A hundred players in the queue make half as many.
pub const REQUESTS_PER_MINUTE: u32 = 12_000;

/// Files and folders in a content pack.
pub const PACK_FILES: usize = 65_536;

/// How long a player's credentials for a TURN relay can start an allocation.
pub const RELAY_CREDENTIALS_LIFETIME: Duration = Duration::from_secs(600);

/// Peers that may be in the middle of joining the bus, none of which has shown the secret yet.
pub const BUS_HANDSHAKES: usize = 256;

/// How long a registered account's token lasts unused, in the realm's uptime.
pub const TOKEN_LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);
