package io.weft.container.bus;

import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.vertx.core.Completable;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.DeliveryContext;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.impl.VertxBootstrapImpl;
import io.vertx.core.internal.VertxBootstrap;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.spi.VertxServiceProvider;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.weft.container.data.DataClient;
import io.weft.container.link.Boot;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.handshake.BusTransport;
import io.weft.protocol.handshake.KeyHandshake;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/**
 * A container's membership of its app bus, from joining to leaving. It starts a clustered Vert.x
 * that knows only this bus.
 */
public final class AppBus {
  private static final long PEER_TIMEOUT_MILLIS = 5000;
  private static final long RECONNECT_MILLIS = 500;

  private final Vertx vertx;
  private final String selfId;
  private final RouteDirectory directory;
  private final NodeLink link;
  private final DataClient data;
  private final Announcer announcer;
  private final AddressResolver resolver;
  private final OpenRequests open;
  private final BusReporter reporter;

  @SuppressWarnings("NullAway.Init") // Set once the event bus has started, before the link opens.
  private InstanceRequests requests;

  AppBus(Vertx vertx, Boot boot, RouteDirectory directory, NodeLink link, BusMeter meter) {
    this.vertx = vertx;
    this.selfId = BusAddresses.nodeId(boot.container(), endpointOf(boot));
    this.directory = directory;
    this.link = link;
    this.data = new DataClient(link);
    this.announcer = new Announcer(link, data, boot.container(), endpointOf(boot));
    this.resolver =
        new AddressResolver(
            link.context(), directory, announcer::watch, AddressResolver.TIMEOUT_MILLIS);
    this.open = new OpenRequests(vertx, boot.stopGraceMillis());
    this.reporter = new BusReporter(meter, traffic -> link.send(new ToNode.BusMeasured(traffic)));
  }

  /** Starts Vert.x. {@code classes} holds the types of the values in shared maps. */
  public static Future<AppBus> start(Boot boot, Path socket, ClassLoader classes) {
    RouteDirectory directory = new RouteDirectory(boot.container(), endpointOf(boot));
    // A request may take as long as a stop would wait for it, or as a sender waits by default.
    BusMeter meter =
        new BusMeter(
            Math.max(boot.stopGraceMillis(), DeliveryOptions.DEFAULT_TIMEOUT), System.nanoTime());
    ThinClusterManager manager =
        new ThinClusterManager(
            classes,
            vertx ->
                new AppBus(
                    vertx,
                    boot,
                    directory,
                    new NodeLink(((VertxInternal) vertx).createEventLoopContext(), socket),
                    meter));
    VertxBootstrapImpl bootstrap = new VertxBootstrapImpl();
    bootstrap.clusterNodeSelector(
        new Router(
            directory,
            then -> manager.bus().afterRouteSync(then),
            (address, then) -> manager.bus().resolver.resolve(address, then)));
    VertxBootstrap configured = bootstrap;
    VertxOptions options = options(boot);
    KeyHandshake handshake = boot.key() == null ? null : new KeyHandshake(boot.key().bytes());
    return configured
        .options(options)
        .transport(
            new BusTransport(handshake, options.getEventBusOptions(), NioServerSocketChannel::new))
        .clusterManager(manager)
        .serviceProviders(providersIn(classes))
        .tracerFactory(unused -> new RequestTracer(() -> manager.bus().open, meter))
        .init()
        .clusteredVertx()
        .compose(started -> manager.bus().listen(boot));
  }

  public NodeLink link() {
    return link;
  }

  /** Handles the messages from the NodeManager that concern the bus. */
  public void receive(ToContainer message) {
    if (message instanceof ToContainer.Online online) {
      link.send(new ToNode.Resumed(online.session()));
      announcer.announceAll(directory.interest());
      data.resume();
    } else if (message instanceof ToContainer.Offline) {
      data.suspend();
    } else if (message instanceof ToContainer.UpdateRoutes update) {
      directory.apply(update.news());
      resolver.onUpdate(update.news());
    } else if (message instanceof ToContainer.Answer answer) {
      data.receive(answer.answer());
    } else if (message instanceof ToContainer.UserRequest request) {
      requests.handle(request.number(), request.inquiry());
    } else if (message instanceof ToContainer.CancelRequest cancel) {
      requests.cancel(cancel.number());
    }
  }

  /**
   * Runs an action once all route updates so far have arrived, or soon if the cluster is
   * unreachable.
   */
  public void afterRouteSync(Runnable action) {
    data.sync(action);
  }

  /**
   * Cancels users' open requests, since a new NodeManager knows nothing of those that the last one
   * passed on.
   */
  public void connected() {
    requests.cancelAll();
  }

  /** Makes the container take its share of requests. Call this on the link's context. */
  public Future<Void> serve() {
    return enter(Routes.Phase.SERVING);
  }

  /**
   * Asks each peer to stop choosing this container, and completes once no request is open and none
   * can still come. A peer's reply travels behind all that the peer has sent here, so leaving needs
   * no ResourceManager and no guess at a delay. Call this on the link's context.
   */
  public Future<Void> leave() {
    return enter(Routes.Phase.LEAVING)
        .compose(
            announced ->
                Future.join(
                    directory.others().stream().map(peer -> pingPeer(peer, selfId)).toList()))
        .transform(toldAllThatLive -> open.quiet())
        .andThen(quiet -> link.context().runOnContext(now -> reporter.report()))
        .compose(quiet -> data.finishCalls());
  }

  String selfId() {
    return selfId;
  }

  List<String> members() {
    return Stream.concat(Stream.of(selfId), directory.others().stream()).toList();
  }

  DataClient data() {
    return data;
  }

  void count(String address, RegistrationInfo consumer, int change, Completable<Void> done) {
    if (address.startsWith(BusAddresses.DIRECT)) {
      done.succeed();
      return;
    }
    directory.countOwn(address, change);
    if (consumer.localOnly()) {
      done.succeed();
    } else {
      link.context().runOnContext(now -> announcer.count(address, change).onComplete(done));
    }
  }

  /**
   * Called when Vert.x connects to a peer. Vert.x connects a second time only after a failure, so
   * other peers are then preferred until this peer answers.
   */
  void onConnect(String peer) {
    if (directory.onConnect(peer)) {
      link.context().runOnContext(now -> reconnect(peer));
    }
  }

  private void reconnect(String peer) {
    if (directory.isUnreachable(peer)) {
      pingPeer(peer, "")
          .onComplete(
              reply -> directory.markReachable(peer),
              failure -> vertx.setTimer(RECONNECT_MILLIS, due -> reconnect(peer)));
    }
  }

  /**
   * Sends a request straight to a peer. {@code leaver} is the id of a member that is leaving, or is
   * empty.
   */
  private Future<?> pingPeer(String peer, String leaver) {
    return vertx
        .eventBus()
        .request(
            BusAddresses.DIRECT + peer,
            leaver,
            new DeliveryOptions().setSendTimeout(PEER_TIMEOUT_MILLIS));
  }

  private Future<Void> enter(Routes.Phase phase) {
    directory.enter(phase);
    return announcer.enter(phase);
  }

  private Future<AppBus> listen(Boot boot) {
    EventBus bus = vertx.eventBus();
    directory.onFirstTap(() -> bus.addOutboundInterceptor(this::copyIfTapped));
    requests = new InstanceRequests(link, open);
    if (!boot.master()) {
      link.context().runOnContext(now -> reporter.start(vertx));
    }
    Promise<Void> listening = Promise.promise();
    link.context()
        .runOnContext(
            now ->
                bus.<String>consumer(
                        BusAddresses.DIRECT + selfId,
                        ping -> {
                          if (!ping.body().isEmpty()) {
                            directory.markLeaving(ping.body());
                          }
                          ping.reply("");
                        })
                    .completion()
                    .onComplete(listening));
    return listening.future().map(this);
  }

  private void copyIfTapped(DeliveryContext<Object> delivery) {
    String address = delivery.message().address();
    if (directory.isTapped(address)) {
      vertx.eventBus().publish(Routes.TAP + address, InstanceRequests.textOf(delivery.body()));
    }
    delivery.next();
  }

  /** Vert.x itself would miss a metrics library in jars that have a class loader of their own. */
  private static List<VertxServiceProvider> providersIn(ClassLoader classes) {
    return ServiceLoader.load(VertxServiceProvider.class, classes).stream()
        .map(ServiceLoader.Provider::get)
        .toList();
  }

  private static String endpointOf(Boot boot) {
    return boot.advertisedHost() + ":" + boot.busPort();
  }

  private static VertxOptions options(Boot boot) {
    VertxOptions options = boot.newVertxOptions();
    EventBusOptions bus =
        options.getEventBusOptions().setHost(boot.bindHost()).setPort(boot.busPort());
    bus.setClusterPublicHost(boot.advertisedHost()).setConnectTimeout((int) PEER_TIMEOUT_MILLIS);
    Boot.Tls tls = boot.tls();
    if (tls != null) {
      bus.setSsl(true)
          .setTrustAll(false)
          .setClientAuth(ClientAuth.REQUIRED)
          .setKeyCertOptions(BusKeys.options(tls.key(), tls.certificate()))
          .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(tls.authority())));
    }
    return options;
  }
}
