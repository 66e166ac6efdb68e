package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.protocol.Caller;
import io.weft.protocol.Headers;
import io.weft.rm.Gateway;
import io.weft.rm.service.BlobService;
import io.weft.rm.service.ResourceManagerService;
import io.weft.rm.settings.ManagerSettings;
import io.weft.web.auth.Auditor;
import io.weft.web.auth.AuthHandler;
import io.weft.web.auth.OriginCheck;
import io.weft.web.auth.SignInLinks;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import io.weft.web.http.RequestLimits;
import io.weft.web.routes.AppRoutes;
import io.weft.web.routes.BlobRoutes;
import io.weft.web.routes.ClusterRoutes;
import io.weft.web.routes.EventStream;
import io.weft.web.routes.GatewayRoutes;
import io.weft.web.routes.InstanceRoutes;
import io.weft.web.routes.LiveViews;
import io.weft.web.routes.LogRoutes;
import io.weft.web.routes.MasterRoutes;
import io.weft.web.routes.Metrics;
import io.weft.web.routes.NodeRoutes;
import io.weft.web.routes.Pages;
import io.weft.web.routes.QueueRoutes;
import io.weft.web.routes.TenantRoutes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Serves the HTTP API and the pages. Nothing of the cluster's leaves it without a token, or for a
 * daemon's download, a signature.
 */
public final class ApiVerticle extends VerticleBase {

  private final ManagerSettings settings;
  private final ResourceManagerService service;
  private final ControlBus bus;
  private final Supplier<Gateway> gateway;
  private final OriginCheck origins;
  private final RequestLimits limits;
  private final ListingQueue listings;
  private volatile String url = "";

  public ApiVerticle(
      ManagerSettings settings,
      ResourceManagerService service,
      Supplier<Gateway> gateway,
      ControlBus bus) {
    this(settings, service, gateway, bus, Runtime.getRuntime().maxMemory());
  }

  ApiVerticle(
      ManagerSettings settings,
      ResourceManagerService service,
      Supplier<Gateway> gateway,
      ControlBus bus,
      long heapBytes) {
    this.limits = new RequestLimits(bus.vertx(), heapBytes);
    this.listings = new ListingQueue(bus.vertx(), service);
    this.settings = settings;
    this.service = service;
    this.bus = bus;
    this.gateway = gateway;
    this.origins = new OriginCheck(settings, service.member());
  }

  /** Where it listens, once it is deployed. */
  public String url() {
    return url;
  }

  @Override
  public Future<?> start() {
    return bus.tls()
        .serveHttp(vertx, settings.network(), limits::connected, router())
        .onSuccess(bound -> url = bound);
  }

  /** The order matters: a route is behind each check that was added before it. */
  Router router() {
    BlobRoutes blobs = new BlobRoutes(service.blobs());
    SignInLinks links = new SignInLinks(this::url);
    AuthHandler authHandler =
        new AuthHandler(vertx, service.tenants(), settings.requestsPerSecond());
    Auditor auditor = new Auditor(service.tenants(), settings.id(), bus.key());
    TenantRoutes tenants = new TenantRoutes(service.tenants(), listings);
    Router router = Router.router(vertx);
    router.route().handler(serving(limits::begin));
    router.route().handler(serving(this::requireServing));
    router.route().handler(serving(auditor::watch));
    router.route().handler(serving(origins::check));
    addTokenless(router, blobs, links);
    router
        .route()
        .handler(
            serving(
                exchange -> authHandler.admit(exchange).onSuccess(admitted -> proceed(exchange))));
    router.route().handler(serving(limits::admit));
    addStreams(router);
    router.get("/api/v1/audit").handler(serving(tenants::audit));
    router.route().handler(serving(this::requireJournal));
    addLocal(router, links);
    router.post("/api/v1/apps/:app/bus/request").handler(serving(ApiVerticle::markUnrepeatable));
    router.post("/api/v1/apps/:app/bus/publish").handler(serving(ApiVerticle::markUnrepeatable));
    router.route().handler(serving(new Forwarder(bus, settings, service.member())::route));
    router.route().handler(serving(authHandler::admitAgain));
    addClusterRoutes(router, blobs, tenants);
    addAppRoutes(router, blobs);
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

  private void addTokenless(Router router, BlobRoutes blobs, SignInLinks links) {
    Pages pages = new Pages(origins);
    router.getWithRegex(Pages.VIEWS).handler(serving(pages::document));
    router.getWithRegex(Pages.FILES).handler(serving(pages::file));
    router.get("/health").handler(serving(ApiVerticle::health));
    router.get("/ready").handler(serving(this::ready));
    router.post("/internal/v1/links/redeem").handler(serving(links::redeem));
    router.get("/internal/v1/blobs/inputs").handler(serving(blobs::listInputs));
    router.get("/internal/v1/blobs/:sha256").handler(serving(blobs::download));
    router.put("/internal/v1/blobs/:sha256").handler(serving(blobs::storeFromNode));
    router.get(BlobService.COPIES_PATH + ":sha256").handler(serving(blobs::copy));
  }

  /** A stream takes what it costs from its user's share before it begins, also on a standby. */
  private void addStreams(Router router) {
    BiConsumer<String, Integer> stream =
        (path, bytes) ->
            router.get(path).handler(serving(exchange -> limits.admitStream(exchange, bytes)));
    stream.accept("/api/v1/apps/:app/updates", RequestLimits.STREAM_BYTES);
    stream.accept("/api/v1/apps/:app/reader", RequestLimits.STREAM_BYTES);
    stream.accept("/api/v1/apps/:app/master/events", RequestLimits.STREAM_BYTES);
    stream.accept("/api/v1/apps/:app/bus/listen", RequestLimits.NODE_CALL_BYTES);
    stream.accept("/internal/v1/views/:view", RequestLimits.STREAM_BYTES);
  }

  /** Those that a standby answers itself. */
  private void addLocal(Router router, SignInLinks links) {
    router
        .get("/metrics")
        .handler(
            serving(
                exchange -> Metrics.scrape(exchange, settings.id(), service.member(), listings)));
    router.get("/api/v1/openapi.yaml").handler(serving(new Pages(origins)::description));
    router.get("/api/v1/ping").handler(serving(this::ping));
    router.get("/api/v1/cluster").handler(serving(new ClusterRoutes(service.cluster())::show));

    router.post("/api/v1/links").handler(serving(links::create));
  }

  private void addClusterRoutes(Router router, BlobRoutes blobs, TenantRoutes tenants) {
    ClusterRoutes cluster = new ClusterRoutes(service.cluster());
    NodeRoutes nodes = new NodeRoutes(service, listings);
    QueueRoutes queues = new QueueRoutes(service, listings);
    router.get("/internal/v1/views/:view").handler(serving(new LiveViews(vertx, service)::watch));
    router.post("/api/v1/tokens").handler(serving(tenants::createToken));
    router.post("/api/v1/tokens/revoke").handler(serving(tenants::revoke));
    router.get("/api/v1/usage").handler(serving(tenants::usage));
    GatewayRoutes yarn = new GatewayRoutes(gateway, listings);
    router.routeWithRegex("/ws/v1/cluster(?:/.*)?").handler(serving(yarn::serve));
    router.post("/api/v1/yarn/env").handler(serving(yarn::clientFiles));
    router.get("/api/v1/events").handler(serving(this::events));
    router.get("/api/v1/storage").handler(serving(tenants::storage));
    router.get("/api/v1/uploads/:sha256").handler(serving(blobs::check));
    router.put("/api/v1/uploads/:sha256").handler(serving(blobs::upload));
    router.post("/api/v1/cluster/failover").handler(serving(cluster::failOver));
    router.get("/api/v1/cluster/backup").handler(serving(cluster::backUp));
    router.get("/api/v1/queues").handler(serving(queues::list));
    router.put("/api/v1/queues").handler(serving(queues::apply));
    router.get("/api/v1/nodes").handler(serving(nodes::list));
    router.post("/api/v1/nodes/:node/drain").handler(serving(nodes::drain));
    router.post("/api/v1/nodes/:node/resume").handler(serving(nodes::resume));
  }

  private void addAppRoutes(Router router, BlobRoutes blobs) {
    AppRoutes apps = new AppRoutes(service, listings);
    MasterRoutes masters = new MasterRoutes(service);
    LogRoutes logs = new LogRoutes(service.logs());
    InstanceRoutes instances = new InstanceRoutes(service.instances());
    router.get("/api/v1/apps").handler(serving(apps::list));
    router.post("/api/v1/apps").handler(serving(apps::submit));
    router.get("/api/v1/apps/:app").handler(serving(apps::status));
    router.delete("/api/v1/apps/:app").handler(serving(apps::delete));
    router.get("/api/v1/apps/:app/spec").handler(serving(apps::spec));
    router
        .get("/api/v1/apps/:app/updates")
        .handler(serving(exchange -> new EventStream(exchange).follow(service.apps())));
    router.get("/api/v1/apps/:app/reader").handler(serving(apps::attachReader));
    router.post("/api/v1/apps/:app/rerun").handler(serving(apps::rerun));
    router.get("/api/v1/apps/:app/outputs").handler(serving(apps::outputs));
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
    router.post("/api/v1/apps/:app/bus/request").handler(serving(instances::request));
    router.post("/api/v1/apps/:app/bus/publish").handler(serving(instances::publish));
    router.get("/api/v1/apps/:app/bus/listen").handler(serving(instances::listen));
    router
        .get("/api/v1/apps/:app/containers/:container/threads")
        .handler(serving(instances::threads));
    router.get("/api/v1/apps/:app/containers/:container/logs/:stream").handler(serving(logs::read));
  }

  private Handler<RoutingContext> serving(Function<Exchange, Future<?>> route) {
    return routing -> {
      Exchange exchange = new Exchange(routing);
      Future.succeededFuture(exchange)
          .compose(each -> route.apply(each).mapEmpty())
          .onFailure(cause -> exchange.fail(explained(cause)));
    };
  }

  /** A request that was under way fails in many ways when the threads that it needs are stopped. */
  private Throwable explained(Throwable cause) {
    Optional<Refusal> notServing = service.member().notServing();
    return cause instanceof Refusal || notServing.isEmpty() ? cause : notServing.get();
  }

  /** A watchdog must not take a slow start for a death, so {@code /health} always answers. */
  private Future<?> requireServing(Exchange exchange) {
    Optional<Refusal> notServing = service.member().notServing();
    if (notServing.isPresent() && !exchange.normalizedPath().equals("/health")) {
      return OriginCheck.refuseOpenly(exchange, notServing.get());
    }
    exchange.proceed();
    return Future.succeededFuture();
  }

  private void proceed(Exchange exchange) {
    List<String> urls = origins.managers();
    if (urls.size() > 1) {
      exchange.response().putHeader(Headers.MANAGERS, String.join(",", urls));
    }
    exchange.proceed();
  }

  /** While the journal waits for room, so would every answer. */
  private Future<?> requireJournal(Exchange exchange) {
    Optional<Refusal> stall = service.member().stalled();
    if (stall.isPresent()) {
      exchange.response().putHeader(Headers.TRY_ANOTHER, "true");
      throw stall.get();
    }
    exchange.proceed();
    return Future.succeededFuture();
  }

  /** A message on an app's bus may have been delivered although its reply was lost. */
  private static Future<?> markUnrepeatable(Exchange exchange) {
    exchange.markUnrepeatable();
    exchange.proceed();
    return Future.succeededFuture();
  }

  private static Future<?> health(Exchange exchange) {
    exchange.response().putHeader(Headers.CLOCK, Long.toString(System.currentTimeMillis()));
    return exchange.json(Map.of("status", "up"));
  }

  private Future<?> ping(Exchange exchange) {
    Caller caller = exchange.caller();
    return exchange.json(Map.of("id", settings.id(), "user", caller.user(), "role", caller.role()));
  }

  /** A standby is ready too, since it passes requests on. */
  private Future<?> ready(Exchange exchange) {
    service.member().requireReady();
    return exchange.json(Map.of("status", "ready"));
  }

  private Future<?> events(Exchange exchange) {
    long before = exchange.number("before", 1, Long.MAX_VALUE, Long.MAX_VALUE);
    long limit = exchange.number("limit", 1, 10_000, 100);
    return listings.json(
        exchange,
        cluster -> cluster.events().filter(event -> event.number() < before).limit(limit).toList());
  }
}
