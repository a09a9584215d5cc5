//! Every route, and the document that describes them.

mod accounts;
mod address;
mod admin;
mod admin_log;
mod auth;
mod characters;
mod events;
mod export;
mod extract;
mod farm;
mod moderation;
mod modules;
mod page;
mod play;
mod response;
mod testing;
mod worlds;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Request},
    http::StatusCode,
    middleware::{Next, from_fn, from_fn_with_state, map_response},
    response::Response,
    routing::{delete, get, post, put},
};
use protocol::limits::{HTTP_BODY_BYTES, PACK_BYTES, RECEIPTS_BYTES};
use utoipa::{
    Modify, OpenApi,
    openapi::security::{Http, HttpAuthScheme, SecurityScheme},
};

pub(crate) use self::worlds::retry_revocations;
use self::{
    extract::{JsonBody, QueryParams, State},
    moderation::{actions, records, sanctions},
    response::{Created, Done, JsonResult, Problem, Result, created, done, quoted},
};
use crate::state::AppState;

#[derive(OpenApi)]
#[openapi(
    info(title = "Realmcast", description = "Errors are `application/problem+json`, with a stable `code`."),
    servers((url = "/api/v1")),
    paths(
        play::realm, play::new_guest, play::new_session, play::leave_queue, play::new_connection, play::new_watcher, events::subscribe,
        accounts::register, accounts::sign_in, accounts::sign_out, accounts::show, accounts::delete_account,
        accounts::change_password, accounts::replace_recovery_code, accounts::recover, characters::new_character, characters::delete_character,
        actions::kick, actions::announce, actions::teleport, actions::grant, actions::new_recovery_code,
        sanctions::ban, sanctions::unban, sanctions::mute, sanctions::unmute,
        records::log, records::reports, records::audit, records::audit_receipts,
        admin::cluster, admin::nodes, admin::sessions, admin::purge_testers,
        farm::overview, farm::queue, farm::zones, farm::decisions,
        farm::drain, farm::undrain, farm::scale, farm::set_scale, farm::history,
        modules::list_modules, modules::call_graph,
        modules::start_module, modules::retire_module, modules::move_module,
        admin::show_content, admin::push_content, admin::reset_content,
        export::frames, export::ticks,
        testing::cluster, testing::frames, testing::new_zone, testing::new_bots,
        testing::returning_bots, testing::new_guest,
    ),
    components(schemas(protocol::api::Problem)),
    modifiers(&BearerTokens),
)]
struct Api;

struct BearerTokens;

impl Modify for BearerTokens {
    fn modify(&self, api: &mut utoipa::openapi::OpenApi) {
        for name in ["player", "admin", "tester"] {
            let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
            api.components.get_or_insert_default().add_security_scheme(name, scheme);
        }
    }
}

pub(crate) fn routes(state: Arc<AppState>, telemetry: &telemetry::Telemetry) -> Router {
    let metrics = telemetry.metrics_routes();
    let metrics = metrics.route_layer(from_fn_with_state(state.clone(), auth::require_admin));
    let unknown = || async {
        Problem::not_found("not_found", "There is no such route. /api/v1/openapi.json lists them.")
    };
    let content = get(admin::show_content).put(admin::push_content).delete(admin::reset_content);
    let audit_routes = get(records::audit).post(records::audit_receipts);
    let admin = Router::new()
        .route("/cluster", get(admin::cluster))
        .route("/nodes", get(admin::nodes))
        .route("/sessions", get(admin::sessions))
        .route("/farm", get(farm::overview))
        .route("/queue", get(farm::queue))
        .route("/zones", get(farm::zones))
        .route("/decisions", get(farm::decisions))
        .route("/nodes/{id}/drain", post(farm::drain).delete(farm::undrain))
        .route("/scale", get(farm::scale).put(farm::set_scale))
        .route("/history", get(farm::history))
        .route("/modules", get(modules::list_modules))
        .route("/modules.dot", get(modules::call_graph))
        .route("/modules/{name}/start", post(modules::start_module))
        .route("/modules/{name}/retire", post(modules::retire_module))
        .route("/modules/{name}/move", post(modules::move_module))
        .route("/content", content.layer(DefaultBodyLimit::max(PACK_BYTES * 2)))
        .route("/frames", get(export::frames))
        .route("/ticks", get(export::ticks))
        .route("/testers", delete(admin::purge_testers))
        .route("/kick", post(actions::kick))
        .route("/announce", post(actions::announce))
        .route("/teleport", post(actions::teleport))
        .route("/grant", post(actions::grant))
        .route("/recover", post(actions::new_recovery_code))
        .route("/ban", post(sanctions::ban))
        .route("/unban", post(sanctions::unban))
        .route("/mute", post(sanctions::mute))
        .route("/unmute", post(sanctions::unmute))
        .route("/log", get(records::log))
        .route("/reports", get(records::reports))
        .route("/audit", audit_routes.layer(DefaultBodyLimit::max(RECEIPTS_BYTES)))
        .fallback(unknown)
        .layer(from_fn(run_to_completion))
        .layer(from_fn_with_state(state.clone(), auth::require_admin));
    let accounts = Router::new()
        .route("/accounts", post(accounts::register))
        .route("/logins", post(accounts::sign_in).delete(accounts::sign_out))
        .route("/account", get(accounts::show).delete(accounts::delete_account))
        .route("/account/password", put(accounts::change_password))
        .route("/account/recovery-code", post(accounts::replace_recovery_code))
        .route("/recoveries", post(accounts::recover))
        .route("/characters", post(characters::new_character))
        .route("/characters/{id}", delete(characters::delete_character))
        .route_layer(from_fn(run_to_completion));
    let testing = Router::new()
        .route("/cluster", get(testing::cluster))
        .route("/frames", get(testing::frames))
        .route("/zones", post(testing::new_zone))
        .route("/bots", post(testing::new_bots))
        .route("/returns", post(testing::returning_bots))
        .route("/guests", post(testing::new_guest))
        .layer(from_fn_with_state(state.clone(), auth::require_tester));
    let api = Router::new()
        .route("/openapi.json", get(async || Json(Api::openapi())))
        .route("/realm", get(play::realm))
        .route("/guests", post(play::new_guest))
        .route("/sessions", post(play::new_session))
        .route("/queue", delete(play::leave_queue))
        .route("/connections", post(play::new_connection).layer(from_fn(run_to_completion)))
        .route("/watchers", post(play::new_watcher))
        .route("/events", get(events::subscribe))
        .merge(accounts)
        .nest("/admin", admin)
        .nest("/testing", testing)
        .fallback(unknown)
        .method_not_allowed_fallback(async || {
            let detail = "This route takes another method.";
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", detail)
        })
        .layer(from_fn_with_state(state.clone(), address::limit_requests))
        .layer(from_fn(auth::require_own_origin));
    Router::new()
        .nest("/api/v1", api)
        .fallback(get(page::file))
        .layer(DefaultBodyLimit::max(HTTP_BODY_BYTES))
        .with_state(state)
        .merge(metrics)
        .layer(map_response(page::add_release_header))
}

/// Runs a request to its end even if the client hangs up, which would otherwise stop it between two
/// steps: a ban stored and nobody kicked, say.
async fn run_to_completion(request: Request, next: Next) -> Result<Response> {
    Ok(tokio::spawn(next.run(request)).await?)
}
