//! Every route, and the document that describes them.

mod admin;
mod auth;
mod events;
mod export;
mod page;
mod play;
mod problem;
mod testing;

use std::{sync::Arc, time::SystemTime};

use axum::{
    Json, Router,
    extract::DefaultBodyLimit,
    http::StatusCode,
    middleware::from_fn_with_state,
    routing::{delete, get, post},
};
use bus::Route;
use protocol::{
    EngineId,
    calls::world::{self, AdminOrder, AdminOutcome, Administer},
    limits::HTTP_BODY_BYTES,
};
use utoipa::{
    Modify, OpenApi,
    openapi::security::{Http, HttpAuthScheme, SecurityScheme},
};

use self::problem::Problem;
use crate::Shared;

type State = axum::extract::State<Arc<Shared>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "Realmcast", description = "Errors are `application/problem+json`, with a stable `code`."),
    servers((url = "/api/v1")),
    paths(
        play::realm, play::new_guest, play::new_session, play::leave_queue, play::new_connection, events::subscribe,
        admin::cluster, admin::nodes, admin::sessions, admin::purge_testers, export::frames, export::ticks,
        testing::cluster, testing::frames, testing::new_zone, testing::new_bots, testing::new_guest,
    ),
    components(schemas(protocol::api::Problem)),
    modifiers(&BearerTokens),
)]
struct Api;

struct BearerTokens;

impl Modify for BearerTokens {
    fn modify(&self, api: &mut utoipa::openapi::OpenApi) {
        for name in ["guest", "admin", "tester"] {
            api.components
                .get_or_insert_default()
                .add_security_scheme(name, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
        }
    }
}

pub(crate) fn routes(shared: Arc<Shared>) -> Router {
    let unknown = || async {
        Problem::new(
            StatusCode::NOT_FOUND,
            "not_found",
            "There is no such route. /api/v1/openapi.json lists them.",
        )
    };
    let admin = Router::new()
        .route("/cluster", get(admin::cluster))
        .route("/nodes", get(admin::nodes))
        .route("/sessions", get(admin::sessions))
        .route("/frames", get(export::frames))
        .route("/ticks", get(export::ticks))
        .route("/testers", delete(admin::purge_testers))
        .fallback(unknown)
        .layer(from_fn_with_state(shared.clone(), auth::require_admin));
    let testing = Router::new()
        .route("/cluster", get(testing::cluster))
        .route("/frames", get(testing::frames))
        .route("/zones", post(testing::new_zone))
        .route("/bots", post(testing::new_bots))
        .route("/guests", post(testing::new_guest))
        .layer(from_fn_with_state(shared.clone(), auth::require_tester));
    let api = Router::new()
        .route("/openapi.json", get(async || Json(Api::openapi())))
        .route("/realm", get(play::realm))
        .route("/guests", post(play::new_guest))
        .route("/sessions", post(play::new_session))
        .route("/queue", delete(play::leave_queue))
        .route("/connections", post(play::new_connection))
        .route("/events", get(events::subscribe))
        .nest("/admin", admin)
        .nest("/testing", testing)
        .fallback(unknown)
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "wrong_method",
                "This route takes another method.",
            )
        });
    Router::new()
        .nest("/api/v1", api)
        .fallback(get(page::file))
        .layer(DefaultBodyLimit::max(HTTP_BODY_BYTES))
        .with_state(shared)
}

impl Shared {
    /// The world that players enter.
    fn world(&self) -> Result<EngineId, Problem> {
        let key = world::zone_key(self.pack.rules.start_zone.id());
        let owner = self.bus.find(world::MODULE, Route::Owner(&key)).into_iter().next();
        owner.ok_or_else(|| Problem::unavailable("The world server is not running."))
    }

    async fn administer(
        &self,
        world: EngineId,
        order: AdminOrder,
    ) -> Result<AdminOutcome, Problem> {
        /// Laying out the largest zone takes some seconds.
        const DEADLINE: std::time::Duration = std::time::Duration::from_secs(30);
        let order = Administer(self.key.sign(order, world, SystemTime::now()));
        Ok(self.bus.call_within(DEADLINE, Route::Engine(world), order).await??)
    }
}
