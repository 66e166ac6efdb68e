package io.weft.web;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.http.Access;
import io.weft.protocol.Caller;
import io.weft.protocol.Headers;
import io.weft.rm.Gateway;
import io.weft.rm.service.BlobService;
import io.weft.rm.service.ResourceManagerService;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.web.auth.Auditor;
import io.weft.web.auth.AuthHandler;
import io.weft.web.auth.OriginCheck;
import io.weft.web.auth.SignInLinks;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import io.weft.web.http.RequestLimits;
import io.weft.web.routes.AppRoutes;
import io.weft.web.routes.AppUpdateStream;
import io.weft.web.routes.BlobRoutes;
import io.weft.web.routes.ClusterRoutes;
import io.weft.web.routes.ExecRoutes;
import io.weft.web.routes.GatewayRoutes;
import io.weft.web.routes.InstanceRoutes;
import io.weft.web.routes.LogRoutes;
import io.weft.web.routes.MasterRoutes;
import io.weft.web.routes.Metrics;
import io.weft.web.routes.NodeRoutes;
import io.weft.web.routes.PageRoutes;
import io.weft.web.routes.QueueRoutes;
import io.weft.web.routes.ScheduleRoutes;
import io.weft.web.routes.ScrapeTargets;
import io.weft.web.routes.SecretRoutes;
import io.weft.web.routes.StdinRoutes;
import io.weft.web.routes.TenantRoutes;
import io.weft.web.routes.VolumeRoutes;
import io.weft.web.view.LiveViews;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Serves the HTTP API and the pages. Nothing about the cluster is sent without a user's token or a
 * daemon's signature.
 *
 * <p>To add a route:
 *
 * <ol>
 *   <li>Add the operation to {@link ResourceManagerService}. Who may call it is a rule in {@code
 *       AccessPolicy}, which the service applies; a route never checks that itself.
 *   <li>Write a method that takes an {@link Exchange} in a class of {@code io.weft.web.routes}.
 *   <li>Give it a path in {@link #addClusterRoutes} or {@link #addAppRoutes}. There it is
 *       authenticated, limited, audited and forwarded to the active ResourceManager. A stream also
 *       needs a line in {@link #addStreamLimits}.
 *   <li>Describe it in {@code openapi.yaml}, which a test compares with the router.
 * </ol>
 */
public final class ApiVerticle extends VerticleBase {
  private static final String REDEEM_PATH = "/internal/v1/links/redeem";
  private static final Pattern OPEN_PATHS =
      Pattern.compile(String.join("|", PageRoutes.VIEWS, PageRoutes.FILES, REDEEM_PATH));

  private final ResourceManagerSettings settings;
  private final ResourceManagerService service;
  private final ControlBus bus;
  private final Supplier<Gateway> gateway;
  private final OriginCheck origins;
  private final RequestLimits limits;
  private AuthHandler authHandler;
  private final ListingQueue listings;
  private volatile String url = "";

  public ApiVerticle(
      ResourceManagerSettings settings,
      ResourceManagerService service,
      Supplier<Gateway> gateway,
      ControlBus bus) {
    this(settings, service, gateway, bus, Runtime.getRuntime().maxMemory());
  }

  ApiVerticle(
      ResourceManagerSettings settings,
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

  /** The URL at which the API listens, once this verticle is deployed. */
  public String url() {
    return url;
  }

  @Override
  public Future<?> start() {
    authHandler = new AuthHandler(vertx, service.tenants(), settings.requestsPerSecond());
    return bus.tls()
        .serveHttp(vertx, settings.network(), this::accessOf, router())
        .onSuccess(bound -> url = bound);
  }

  /** Says which rate a request counts against. The routes decide what the request gets. */
  private Access accessOf(HttpServerRequest request) {
    String header = requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "");
    String path = requireNonNullElse(request.path(), "");
    if (authHandler.isValid(header)
        || service.blobs().isSigned(header, StringUtils.substringAfterLast(path, '/'))) {
      return Access.PROVED;
    }
    if (path.equals("/health") || path.equals("/ready")) {
      return Access.PROBE;
    }
    return request.method().equals(HttpMethod.OPTIONS) || OPEN_PATHS.matcher(path).matches()
        ? Access.OPEN
        : Access.NONE;
  }

  /** The order matters: a request passes every check that was added before its route. */
  Router router() {
    BlobRoutes blobs = new BlobRoutes(service.blobs());
    SignInLinks links = new SignInLinks(this::url);
    Auditor auditor = new Auditor(service.tenants(), settings.id(), bus.key());
    TenantRoutes tenants = new TenantRoutes(service.tenants(), listings);
    Router router = Router.router(vertx);
    router.route().handler(handle(limits::begin));
    router.route().handler(handle(this::requireServing));
    router.route().handler(handle(auditor::watch));
    router.route().handler(handle(origins::check));
    addTokenlessRoutes(router, blobs, links);
    router
        .route()
        .handler(
            handle(
                exchange ->
                    authHandler
                        .admit(exchange)
                        .onSuccess(admitted -> advertiseManagers(exchange))));
    router.route().handler(handle(limits::admit));
    addStreamLimits(router);
    router.get("/api/v1/audit").handler(handle(tenants::audit));
    router.route().handler(handle(this::requireJournal));
    addLocalRoutes(router, links);
    router.post("/api/v1/tokens").handler(handle(tenants::createTokenWithoutMajority));
    router.post("/api/v1/apps/:app/bus/request").handler(handle(ApiVerticle::markUnrepeatable));
    router.post("/api/v1/apps/:app/bus/publish").handler(handle(ApiVerticle::markUnrepeatable));
    router.route().handler(handle(new Forwarder(bus, settings, service.member())::route));
    router.route().handler(handle(authHandler::admitAgain));
    router.route().handler(handle(tenants::recordToken));
    addClusterRoutes(router, blobs, tenants);
    addAppRoutes(router, blobs, auditor);
    router
        .route()
        .handler(
            handle(exchange -> Future.failedFuture(Refusal.notFound("the API has no such route"))));
    // The router itself fails a path without a leading slash with 404, and would log each one.
    Handler<RoutingContext> malformed =
        routing -> new Exchange(routing).fail(Refusal.invalid("the request's URL is malformed"));
    router.errorHandler(400, malformed).errorHandler(404, malformed);
    return router;
  }

  private void addTokenlessRoutes(Router router, BlobRoutes blobs, SignInLinks links) {
    PageRoutes pages = new PageRoutes(origins);
    router.getWithRegex(PageRoutes.VIEWS).handler(handle(pages::document));
    router.getWithRegex(PageRoutes.FILES).handler(handle(pages::file));
    router.get("/health").handler(handle(ApiVerticle::health));
    router.get("/ready").handler(handle(this::ready));
    router.post(REDEEM_PATH).handler(handle(links::redeem));
    router.get("/internal/v1/blobs/inputs").handler(handle(blobs::listInputs));
    router.get("/internal/v1/blobs/:sha256").handler(handle(blobs::download));
    router.put("/internal/v1/blobs/:sha256").handler(handle(blobs::storeFromNode));
    router.get(BlobService.COPIES_PATH + ":sha256").handler(handle(blobs::copy));
  }

  /** Charges each stream to its user's memory quota before it begins, on a standby too. */
  private void addStreamLimits(Router router) {
    BiConsumer<String, Integer> stream =
        (path, bytes) ->
            router.get(path).handler(handle(exchange -> limits.admitStream(exchange, bytes)));
    stream.accept("/api/v1/apps/:app/updates", RequestLimits.STREAM_BYTES);
    stream.accept("/api/v1/apps/:app/reader", RequestLimits.STREAM_BYTES);
    stream.accept("/api/v1/apps/:app/master/events", RequestLimits.STREAM_BYTES);
    stream.accept("/api/v1/apps/:app/bus/listen", RequestLimits.NODE_CALL_BYTES);
    stream.accept("/api/v1/apps/:app/exec", RequestLimits.SESSION_BYTES);
    stream.accept("/internal/v1/views/:view", RequestLimits.STREAM_BYTES);
  }

  /** The routes that a standby answers itself, without forwarding them. */
  private void addLocalRoutes(Router router, SignInLinks links) {
    router
        .get("/metrics")
        .handler(
            handle(
                exchange -> Metrics.scrape(exchange, settings.id(), service.member(), listings)));
    router.get("/api/v1/openapi.yaml").handler(handle(new PageRoutes(origins)::description));
    router.get("/api/v1/ping").handler(handle(this::ping));
    router.get("/api/v1/cluster").handler(handle(new ClusterRoutes(service.cluster())::show));

    router.post("/api/v1/links").handler(handle(links::create));
  }

  private void addClusterRoutes(Router router, BlobRoutes blobs, TenantRoutes tenants) {
    ClusterRoutes cluster = new ClusterRoutes(service.cluster());
    NodeRoutes nodes = new NodeRoutes(service, listings);
    QueueRoutes queues = new QueueRoutes(service, listings);
    router.get("/internal/v1/views/:view").handler(handle(new LiveViews(vertx, service)::watch));
    router.post("/api/v1/tokens").handler(handle(tenants::createToken));
    router.get("/api/v1/tokens").handler(handle(tenants::listTokens));
    router.post("/api/v1/tokens/revoke").handler(handle(tenants::revoke));
    router.get("/api/v1/usage").handler(handle(tenants::usage));
    SecretRoutes secrets = new SecretRoutes(service.secrets(), listings);
    router.get("/api/v1/secrets").handler(handle(secrets::list));
    router.put("/api/v1/secrets/:name").handler(handle(secrets::set));
    router.delete("/api/v1/secrets/:name").handler(handle(secrets::delete));
    GatewayRoutes yarn = new GatewayRoutes(gateway, listings);
    router.routeWithRegex("/ws/v1/cluster(?:/.*)?").handler(handle(yarn::serve));
    router.post("/api/v1/yarn/env").handler(handle(yarn::clientFiles));
    router.get("/api/v1/events").handler(handle(this::events));
    router
        .get("/api/v1/prometheus/targets")
        .handler(handle(exchange -> ScrapeTargets.list(exchange, listings)));
    router.get("/api/v1/storage").handler(handle(tenants::storage));
    router.get("/api/v1/uploads/:sha256").handler(handle(blobs::check));
    router.put("/api/v1/uploads/:sha256").handler(handle(blobs::upload));
    router.post("/api/v1/cluster/failover").handler(handle(cluster::failOver));
    router.delete("/api/v1/cluster/members/:id").handler(handle(cluster::remove));
    router.get("/api/v1/cluster/backup").handler(handle(cluster::backUp));
    router.get("/api/v1/queues").handler(handle(queues::list));
    router.get("/api/v1/queues/file").handler(handle(queues::file));
    router.put("/api/v1/queues").handler(handle(queues::apply));
    ScheduleRoutes schedules = new ScheduleRoutes(service.schedules(), listings);
    router.get("/api/v1/schedules").handler(handle(schedules::list));
    router.get("/api/v1/schedules/:schedule").handler(handle(schedules::show));
    router.delete("/api/v1/schedules/:schedule").handler(handle(schedules::delete));
    router.get("/api/v1/schedules/:schedule/spec").handler(handle(schedules::spec));
    router.post("/api/v1/schedules/:schedule/run").handler(handle(schedules::run));
    router.post("/api/v1/schedules/:schedule/pause").handler(handle(schedules::pause));
    router.post("/api/v1/schedules/:schedule/resume").handler(handle(schedules::resume));
    VolumeRoutes volumes = new VolumeRoutes(service.volumes(), listings);
    router.get("/api/v1/volumes").handler(handle(volumes::list));
    router.delete("/api/v1/volumes/:volume").handler(handle(volumes::delete));
    router.get("/api/v1/nodes").handler(handle(nodes::list));
    router.delete("/api/v1/nodes/:node").handler(handle(nodes::forget));
    router.post("/api/v1/nodes/:node/drain").handler(handle(nodes::drain));
    router.post("/api/v1/nodes/:node/resume").handler(handle(nodes::resume));
  }

  private void addAppRoutes(Router router, BlobRoutes blobs, Auditor auditor) {
    AppRoutes apps = new AppRoutes(service, listings);
    MasterRoutes masters = new MasterRoutes(service);
    LogRoutes logs = new LogRoutes(service.logs());
    InstanceRoutes instances = new InstanceRoutes(service.instances());
    ExecRoutes exec = new ExecRoutes(service.exec(), auditor);
    router.get("/api/v1/apps").handler(handle(apps::list));
    router.post("/api/v1/apps").handler(handle(apps::submit));
    router.post("/api/v1/apps/dry-run").handler(handle(apps::dryRun));
    router.get("/api/v1/apps/:app").handler(handle(apps::status));
    router.delete("/api/v1/apps/:app").handler(handle(apps::delete));
    router.get("/api/v1/apps/:app/spec").handler(handle(apps::spec));
    router
        .get("/api/v1/apps/:app/updates")
        .handler(handle(exchange -> new AppUpdateStream(exchange).follow(service.apps())));
    router.get("/api/v1/apps/:app/reader").handler(handle(apps::attachReader));
    router.post("/api/v1/apps/:app/stdin").handler(handle(new StdinRoutes(service.stdin())::write));
    router.post("/api/v1/apps/:app/rerun").handler(handle(apps::rerun));
    router.get("/api/v1/apps/:app/outputs").handler(handle(apps::outputs));
    router.get("/api/v1/apps/:app/outputs/:sha256").handler(handle(blobs::output));
    router.post("/api/v1/apps/:app/master").handler(handle(masters::attach));
    router.get("/api/v1/apps/:app/master/events").handler(handle(masters::listen));
    router.post("/api/v1/apps/:app/master/calls").handler(handle(masters::call));
    router.get("/api/v1/apps/:app/endpoints").handler(handle(apps::endpoints));
    router.get("/api/v1/apps/:app/why").handler(handle(apps::why));
    router.post("/api/v1/apps/:app/move").handler(handle(apps::move));
    router.post("/api/v1/apps/:app/priority").handler(handle(apps::prioritize));
    router.post("/api/v1/apps/:app/extend").handler(handle(apps::extend));
    router.get("/api/v1/apps/:app/items/:task").handler(handle(apps::items));
    router.post("/api/v1/apps/:app/kill").handler(handle(apps::kill));
    router.post("/api/v1/apps/:app/scale").handler(handle(apps::scale));
    router.post("/api/v1/apps/:app/restart").handler(handle(apps::restart));
    router.post("/api/v1/apps/:app/rollback").handler(handle(apps::rollBack));
    router.post("/api/v1/apps/:app/promote").handler(handle(apps::promote));
    router.post("/api/v1/apps/:app/bus/request").handler(handle(instances::request));
    router.post("/api/v1/apps/:app/bus/publish").handler(handle(instances::publish));
    router.get("/api/v1/apps/:app/bus/listen").handler(handle(instances::listen));
    router.get("/api/v1/apps/:app/exec").handler(handle(exec::open));
    router
        .get("/api/v1/apps/:app/containers/:container/threads")
        .handler(handle(instances::threads));
    router.get("/api/v1/apps/:app/containers/:container/logs/:stream").handler(handle(logs::read));
  }

  /** Adapts a route to Vert.x. Whatever the route throws or fails with becomes the error reply. */
  private Handler<RoutingContext> handle(Function<Exchange, Future<?>> route) {
    return routing -> {
      Exchange exchange = new Exchange(routing);
      Future.succeededFuture(exchange)
          .compose(each -> route.apply(each).mapEmpty())
          .onFailure(cause -> exchange.fail(orNotServing(cause)));
    };
  }

  /** While the ResourceManager stops, requests fail in many ways. All of them get the same 503. */
  private Throwable orNotServing(Throwable cause) {
    Optional<Refusal> notServing = service.member().notServing();
    return cause instanceof Refusal || notServing.isEmpty() ? cause : notServing.get();
  }

  /** A watchdog must not take a slow start for a death, so {@code /health} always answers. */
  private Future<?> requireServing(Exchange exchange) {
    Optional<Refusal> notServing = service.member().notServing();
    if (notServing.isPresent() && !exchange.normalizedPath().equals("/health")) {
      return OriginCheck.refuseOpenly(exchange, notServing.get());
    }
    return exchange.proceed();
  }

  /** Tells the client where else it can turn after a takeover, and proceeds. */
  private void advertiseManagers(Exchange exchange) {
    List<String> urls = origins.managers();
    if (urls.size() > 1) {
      exchange.response().putHeader(Headers.MANAGERS, String.join(",", urls));
    }
    exchange.proceed();
  }

  /**
   * While the journal waits for disk space, every answer would wait too, so requests are refused.
   */
  private Future<?> requireJournal(Exchange exchange) {
    Optional<Refusal> stall = service.member().stalled();
    if (stall.isPresent()) {
      exchange.response().putHeader(Headers.TRY_ANOTHER, "true");
      throw stall.get();
    }
    return exchange.proceed();
  }

  /** A message on an app's bus may have been delivered although its reply was lost. */
  private static Future<?> markUnrepeatable(Exchange exchange) {
    exchange.markUnrepeatable();
    return exchange.proceed();
  }

  private static Future<?> health(Exchange exchange) {
    exchange.response().putHeader(Headers.CLOCK, Long.toString(System.currentTimeMillis()));
    return exchange.json(Map.of("status", "up"));
  }

  private Future<?> ping(Exchange exchange) {
    Caller caller = exchange.caller();
    return exchange.json(Map.of("id", settings.id(), "user", caller.user(), "role", caller.role()));
  }

  /** A standby is ready too, because it forwards requests. */
  private Future<?> ready(Exchange exchange) {
    service.member().requireReady();
    return exchange.json(Map.of("status", "ready"));
  }

  private Future<?> events(Exchange exchange) {
    long before = exchange.number("before", 1, Long.MAX_VALUE, Long.MAX_VALUE);
    long limit = exchange.number("limit", 1, 10_000, 100);
    String app = exchange.request().getParam("app");
    return listings.json(
        exchange,
        cluster ->
            (app == null ? cluster.events() : cluster.eventsOf(app))
                .filter(event -> event.number() < before)
                .limit(limit)
                .toList());
  }
}
