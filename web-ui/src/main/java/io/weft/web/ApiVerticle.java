package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.weft.api.Refusal;
import io.weft.cluster.ControlBus;
import io.weft.engine.Reports;
import io.weft.journal.Card;
import io.weft.journal.Standing;
import io.weft.protocol.Caller;
import io.weft.protocol.Headers;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import io.weft.protocol.report.TokenReport;
import io.weft.rm.BlobCopies;
import io.weft.rm.ManagerSettings;
import io.weft.rm.ResourceManagerVerticle;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * Serves the HTTP API. Every route needs a token, or for a daemon's download, a signature. All but
 * the first few are the active ResourceManager's to answer.
 */
public final class ApiVerticle extends VerticleBase {

  private final ManagerSettings settings;
  private final ResourceManagerVerticle manager;
  private final ControlBus bus;
  private final Tokens tokens;
  private volatile String url = "";

  public ApiVerticle(
      ManagerSettings settings, ResourceManagerVerticle manager, ControlBus bus, Tokens tokens) {
    this.settings = settings;
    this.manager = manager;
    this.bus = bus;
    this.tokens = tokens;
  }

  /** Where it listens, once it is deployed. */
  public String url() {
    return url;
  }

  @Override
  public Future<?> start() {
    return settings.network().serveHttp(vertx, bus.tls(), router()).onSuccess(bound -> url = bound);
  }

  private Router router() {
    AppRoutes apps = new AppRoutes(manager);
    ClusterRoutes cluster = new ClusterRoutes(manager.group());
    NodeRoutes nodes = new NodeRoutes(manager);
    MasterRoutes masters = new MasterRoutes(manager);
    QueueRoutes queues = new QueueRoutes(manager);
    BlobRoutes blobs = new BlobRoutes(manager, bus.key(), settings.maxUploadBytes());
    NodeClient containers = new NodeClient(bus);
    LogRoute logs = new LogRoute(manager, containers);
    InquiryRoutes inquiries = new InquiryRoutes(manager, containers);
    Router router = Router.router(vertx);
    router.get("/internal/v1/blobs/inputs").handler(serving(blobs::listInputs));
    router.get("/internal/v1/blobs/:sha256").handler(serving(blobs::download));
    router.put("/internal/v1/blobs/:sha256").handler(serving(blobs::keep));
    router.get(BlobCopies.PATH + ":sha256").handler(serving(blobs::copy));
    router.route().handler(serving(this::authenticate));
    router
        .get("/api/v1/ping")
        .handler(serving(exchange -> exchange.json(Map.of("id", settings.id()))));
    router.get("/api/v1/cluster").handler(serving(cluster::show));
    router.post("/api/v1/tokens").handler(serving(this::createToken));
    router.route().handler(serving(new Forwarder(bus, settings, manager::standing)::route));
    router.post("/api/v1/cluster/failover").handler(serving(cluster::failOver));
    router.get("/api/v1/cluster/backup").handler(serving(cluster::backUp));
    router.get("/api/v1/queues").handler(serving(queues::list));
    router.put("/api/v1/queues").handler(serving(queues::apply));
    router.get("/api/v1/nodes").handler(serving(nodes::list));
    router.post("/api/v1/nodes/:node/drain").handler(serving(nodes::drain));
    router.post("/api/v1/nodes/:node/resume").handler(serving(nodes::resume));
    router
        .get("/api/v1/apps")
        .handler(serving(exchange -> manager.read(Reports::apps).compose(exchange::json)));
    router.post("/api/v1/apps").handler(serving(apps::submit));
    router.get("/api/v1/apps/:app").handler(serving(apps::status));
    router.get("/api/v1/apps/:app/spec").handler(serving(apps::spec));
    router
        .get("/api/v1/apps/:app/events")
        .handler(serving(exchange -> new EventStream(exchange).follow(manager)));
    router.post("/api/v1/apps/:app/rerun").handler(serving(apps::rerun));
    router.get("/api/v1/apps/:app/outputs").handler(serving(blobs::listOutputs));
    router.get("/api/v1/apps/:app/outputs/:sha256").handler(serving(blobs::output));
    router.post("/api/v1/apps/:app/master").handler(serving(masters::attach));
    router.get("/api/v1/apps/:app/master/events").handler(serving(masters::listen));
    router.post("/api/v1/apps/:app/master/calls").handler(serving(masters::call));
    router.get("/api/v1/apps/:app/why").handler(serving(apps::why));
    router.post("/api/v1/apps/:app/move").handler(serving(apps::move));
    router.post("/api/v1/apps/:app/priority").handler(serving(apps::prioritize));
    router.post("/api/v1/apps/:app/kill").handler(serving(apps::kill));
    router.post("/api/v1/apps/:app/scale").handler(serving(apps::scale));
    router.post("/api/v1/apps/:app/rollback").handler(serving(apps::rollBack));
    router.post("/api/v1/apps/:app/bus/request").handler(serving(inquiries::request));
    router.post("/api/v1/apps/:app/bus/publish").handler(serving(inquiries::publish));
    router.get("/api/v1/apps/:app/bus/listen").handler(serving(inquiries::listen));
    router
        .get("/api/v1/apps/:app/containers/:container/threads")
        .handler(serving(inquiries::threads));
    router.get("/api/v1/apps/:app/containers/:container/logs/:stream").handler(serving(logs::read));
    router.get("/api/v1/blobs/:sha256").handler(serving(blobs::check));
    router.put("/api/v1/blobs/:sha256").handler(serving(blobs::upload));
    router
        .route()
        .handler(
            serving(
                exchange -> Future.failedFuture(Refusal.notFound("the API has no such route"))));
    router.errorHandler(
        400,
        routing -> new Exchange(routing).fail(Refusal.invalid("the request's URL is malformed")));
    return router;
  }

  private static Handler<RoutingContext> serving(Function<Exchange, Future<?>> route) {
    return routing -> {
      Exchange exchange = new Exchange(routing);
      Future.succeededFuture(exchange)
          .compose(each -> route.apply(each).mapEmpty())
          .onFailure(exchange::fail);
    };
  }

  private Future<?> authenticate(Exchange exchange) {
    exchange.request().pause();
    exchange.response().putHeader("X-Content-Type-Options", "nosniff");
    return tokens
        .verify(exchange.credentials("Bearer"))
        .onSuccess(
            caller -> {
              List<String> urls =
                  manager.standing().members().stream()
                      .map(Standing.Member::card)
                      .filter(Objects::nonNull)
                      .map(Card::url)
                      .toList();
              if (urls.size() > 1) {
                exchange.response().putHeader(Headers.MANAGERS, String.join(",", urls));
              }
              exchange.proceedAs(caller);
            });
  }

  private Future<?> createToken(Exchange exchange) {
    exchange.requireAdministrator("create tokens");
    return exchange
        .document()
        .map(ApiVerticle::holder)
        .compose(holder -> exchange.json(new TokenReport(tokens.issue(holder))));
  }

  private static Caller holder(Value body) {
    Section holder = body.section("user", "groups", "role");
    List<String> groups = holder.at("groups").items().stream().map(Value::text).toList();
    Caller.Role role = holder.get("role", Caller.Role::parse).orElse(Caller.Role.USER);
    return body.check(() -> new Caller(holder.require("user").text(), groups, role));
  }
}
