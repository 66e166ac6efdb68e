package io.weft.container.bus;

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
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.weft.container.data.DataClient;
import io.weft.container.link.Boot;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.protocol.bus.Routes;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A clustered Vert.x that knows only one app bus, and its part in that bus from joining to leaving.
 */
public final class AppBus {
  private static final long PEER_PATIENCE_MILLIS = 5000;
  private static final long REDIAL_MILLIS = 500;

  private final Vertx vertx;
  private final String selfId;
  private final Directory directory;
  private final NodeLink link;
  private final DataClient data;
  private final Announcer announcer;
  private final OpenRequests open;

  @SuppressWarnings("NullAway.Init") // Set once the event bus has started, before the link opens.
  private InstanceRequests requests;

  AppBus(Vertx vertx, Boot boot, Directory directory, NodeLink link) {
    this.vertx = vertx;
    this.selfId = BusAddresses.nodeId(boot.container(), endpointOf(boot));
    this.directory = directory;
    this.link = link;
    this.data = new DataClient(link);
    this.announcer = new Announcer(link, data, boot.container(), endpointOf(boot));
    this.open = new OpenRequests(vertx, boot.stopGraceMillis());
  }

  /** Starts Vert.x. {@code classes} holds the types of the values in shared maps. */
  public static Future<AppBus> start(Boot boot, Path socket, ClassLoader classes) {
    Directory directory = new Directory(boot.container(), endpointOf(boot));
    ThinClusterManager manager =
        new ThinClusterManager(
            classes,
            vertx ->
                new AppBus(
                    vertx,
                    boot,
                    directory,
                    new NodeLink(((VertxInternal) vertx).createEventLoopContext(), socket)));
    VertxBootstrapImpl bootstrap = new VertxBootstrapImpl();
    bootstrap.clusterNodeSelector(new Router(directory, then -> manager.bus().afterNews(then)));
    VertxBootstrap configured = bootstrap;
    return configured
        .options(options(boot))
        .clusterManager(manager)
        .tracerFactory(unused -> new RequestTracer(() -> manager.bus().open))
        .init()
        .clusteredVertx()
        .compose(started -> manager.bus().listen());
  }

  public NodeLink link() {
    return link;
  }

  /** Takes the messages from the NodeManager that concern the bus. */
  public void receive(ToContainer message) {
    if (message instanceof ToContainer.Online online) {
      link.send(new ToNode.Resumed(online.session()));
      announcer.announceAll();
      data.resume();
    } else if (message instanceof ToContainer.Offline) {
      data.suspend();
    } else if (message instanceof ToContainer.News news) {
      directory.hear(news.news());
    } else if (message instanceof ToContainer.Answer answer) {
      data.receive(answer.answer());
    } else if (message instanceof ToContainer.Inquire inquire) {
      requests.answer(inquire.number(), inquire.inquiry());
    } else if (message instanceof ToContainer.Dismiss dismiss) {
      requests.dismiss(dismiss.number());
    }
  }

  /** Runs an action once all news of the bus so far is here, or soon if the cluster is away. */
  public void afterNews(Runnable action) {
    data.sync(action);
  }

  /** A new NodeManager knows nothing of the last one's inquiries. */
  public void connected() {
    requests.dismissAll();
  }

  /** From here on, the container takes its share of requests. Call it on the link's context. */
  public Future<Void> serve() {
    return enter(Routes.Phase.SERVING);
  }

  /**
   * Completes once no request is open and none can still come. Each peer's reply travels behind all
   * that the peer has sent here, so it needs no ResourceManager and no guess at a delay. Call it on
   * the link's context.
   */
  public Future<Void> leave() {
    return enter(Routes.Phase.LEAVING)
        .compose(
            announced ->
                Future.join(directory.others().stream().map(peer -> ask(peer, selfId)).toList()))
        .transform(toldAllThatLive -> open.quiet());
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
   * Vert.x dials a peer again only after a failure. Others are preferred until that peer answers.
   */
  void dialling(String peer) {
    if (directory.dialling(peer)) {
      link.context().runOnContext(now -> redial(peer));
    }
  }

  private void redial(String peer) {
    if (directory.isUnreachable(peer)) {
      ask(peer, "")
          .onComplete(
              reply -> directory.reached(peer),
              silence -> vertx.setTimer(REDIAL_MILLIS, due -> redial(peer)));
    }
  }

  /** The body is the id of a member that is leaving, or empty. */
  private Future<?> ask(String peer, String leaver) {
    return vertx
        .eventBus()
        .request(
            BusAddresses.DIRECT + peer,
            leaver,
            new DeliveryOptions().setSendTimeout(PEER_PATIENCE_MILLIS));
  }

  private Future<Void> enter(Routes.Phase phase) {
    directory.enter(phase);
    return announcer.enter(phase);
  }

  private Future<AppBus> listen() {
    EventBus bus = vertx.eventBus();
    directory.onFirstTap(() -> bus.addOutboundInterceptor(this::copyIfTapped));
    requests = new InstanceRequests(link, open);
    Promise<Void> listening = Promise.promise();
    link.context()
        .runOnContext(
            now ->
                bus.<String>consumer(
                        BusAddresses.DIRECT + selfId,
                        question -> {
                          if (!question.body().isEmpty()) {
                            directory.peerIsLeaving(question.body());
                          }
                          question.reply("");
                        })
                    .completion()
                    .onComplete(listening));
    return listening.future().map(this);
  }

  private void copyIfTapped(DeliveryContext<Object> delivery) {
    String address = delivery.message().address();
    if (directory.isTapped(address)) {
      vertx
          .eventBus()
          .publish(BusAddresses.TAP + address, InstanceRequests.textOf(delivery.body()));
    }
    delivery.next();
  }

  private static String endpointOf(Boot boot) {
    return boot.advertisedHost() + ":" + boot.busPort();
  }

  private static VertxOptions options(Boot boot) {
    VertxOptions options = new VertxOptions();
    // The link and the bus take an event loop each, which the verticle then does not share.
    options.setEventLoopPoolSize(Math.max(4, options.getEventLoopPoolSize()));
    EventBusOptions bus =
        options.getEventBusOptions().setHost(boot.bindHost()).setPort(boot.busPort());
    bus.setClusterPublicHost(boot.advertisedHost()).setConnectTimeout((int) PEER_PATIENCE_MILLIS);
    Boot.Tls tls = boot.tls();
    if (tls != null) {
      bus.setSsl(true)
          .setTrustAll(false)
          .setClientAuth(ClientAuth.REQUIRED)
          .setKeyCertOptions(
              new PemKeyCertOptions()
                  .setKeyValue(Buffer.buffer(tls.key()))
                  .setCertValue(Buffer.buffer(tls.certificate())))
          .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(tls.authority())));
    }
    return options;
  }
}
