package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ClusterNode;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ContextLoop;
import io.weft.protocol.Caller;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.master.MasterCall;
import io.weft.rm.Gateway;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.AppRequest;
import io.weft.rm.service.ExternalMasterService;
import io.weft.rm.service.ResourceManagerService;
import io.weft.sdk.internal.MasterChannel;
import io.weft.yarn.master.MasterResourceLimit;
import io.weft.yarn.master.YarnCheckpoint;
import io.weft.yarn.master.YarnMaster;
import io.weft.yarn.shared.Payload;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hosts a Weft master for each live YARN app, for as long as this ResourceManager is active. After
 * a takeover, the next gateway attaches its own. Any thread may call.
 */
public final class Masters extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(Masters.class);
  private static final long STANDBY_LOOK_MILLIS = 100;
  private static final long MIN_REST_MILLIS = 10;

  /** A look is on the engine's thread, and may take a twentieth of its time. */
  private static final int RESTS_PER_LOOK = 20;

  private record Sight(List<Live> live, long changes, long tookNanos) {}

  /** A master, with the context that it is to be called on. */
  public record Hosted(YarnMaster master, ContextLoop loop, Launches launches) {
    public <T> Future<T> call(Function<YarnMaster, Future<T>> action) {
      return loop.call(() -> action.apply(master));
    }
  }

  private static final class Seat {
    final Promise<Hosted> ready = Promise.promise();
    final Promise<Void> left = Promise.promise();
  }

  private record Live(AppId id, Caller owner, AppSpec spec, long submittedAtMillis) {
    static Live of(AppHandle app) {
      return new Live(app.id(), app.owner(), app.spec(), app.submittedAtMillis());
    }
  }

  private final Map<AppId, Seat> seats = new ConcurrentHashMap<>();
  private final MasterResourceLimit room = new MasterResourceLimit();
  private final Gateway.Host host;
  private final ExternalMasterService external;
  private final SiteFiles site;

  public Masters(Gateway.Host host, SiteFiles site) {
    this.host = host;
    this.external = host.service().masters();
    this.site = site;
  }

  @Override
  public Future<?> start() {
    keepLooking();
    return Future.succeededFuture();
  }

  /** Fails with {@code NOT_FOUND} if the app has ended. */
  public Future<Hosted> of(AppId app) {
    return new ContextLoop(context)
        .call(
            () ->
                (seats.containsKey(app) ? Future.succeededFuture() : look())
                    .compose(
                        known ->
                            Optional.ofNullable(seats.get(app))
                                .map(seat -> seat.ready.future())
                                .orElseGet(
                                    () ->
                                        Future.failedFuture(
                                            Refusal.notFound(app + " has ended")))));
  }

  /** Null while the app has no master here that knows it. */
  @Nullable YarnCheckpoint memoryOf(AppId app) {
    Seat seat = seats.get(app);
    return seat != null && seat.ready.future().succeeded()
        ? seat.ready.future().result().master().memory()
        : null;
  }

  private void keepLooking() {
    look()
        .compose(
            sight ->
                vertx
                    .timer(
                        Math.max(MIN_REST_MILLIS, RESTS_PER_LOOK * sight.tookNanos() / 1_000_000))
                    .compose(rested -> host.service().awaitChange(sight.changes())))
        .onComplete(
            changed -> keepLooking(),
            notActive -> vertx.setTimer(STANDBY_LOOK_MILLIS, due -> keepLooking()));
  }

  /** The answers come in the order of the looks, so none undoes a later one. */
  private Future<Sight> look() {
    return host.service()
        .read(
            ResourceManagerService.GATEWAY,
            cluster -> {
              long startNanos = System.nanoTime();
              room.resize(
                  cluster
                      .nodesWith(Payload.SERVICE)
                      .filter(node -> node.state() != ClusterNode.State.LOST)
                      .mapToLong(node -> node.capacity().memoryBytes())
                      .sum());
              List<Live> live =
                  cluster.liveApps().filter(AppHandle::isYarnApp).map(Live::of).toList();
              return new Sight(live, cluster.changes(), System.nanoTime() - startNanos);
            })
        .onSuccess(
            sight -> {
              List<Live> live = sight.live();
              Set<AppId> ids = live.stream().map(Live::id).collect(toSet());
              List.copyOf(seats.keySet()).stream()
                  .filter(id -> !ids.contains(id))
                  .forEach(
                      id ->
                          leave(
                              id,
                              requireNonNull(seats.get(id)),
                              Refusal.notFound(id + " has ended")));
              live.stream().filter(app -> !seats.containsKey(app.id())).forEach(this::seat);
            });
  }

  private void seat(Live app) {
    Seat seat = new Seat();
    seats.put(app.id(), seat);
    MasterResourceLimit.Ticket ticket = room.ticket();
    seat.left.future().onComplete(left -> ticket.release());
    Consumer<Throwable> lose =
        cause ->
            context.runOnContext(
                now -> leave(app.id(), seat, Refusal.unavailable(IoErrors.describe(cause))));
    Consumer<Throwable> fail =
        cause -> {
          LOG.warn("the master of {} failed", app.id(), cause);
          giveUp(app, cause).onComplete(done -> lose.accept(cause));
        };
    Launches launches =
        new Launches(
            ApplicationId.fromString(Submissions.idOf(app.spec())),
            app.id(),
            app.owner().user(),
            app.submittedAtMillis(),
            site.signers(),
            site::yarnSite);
    MasterChannel channel = new MasterChannel(new ContextLoop(context)::uptimeMillis, false, fail);
    vertx
        .executeBlocking(() -> Submissions.contextOf(app.spec()), false)
        .onFailure(fail::accept)
        .map(
            submitted ->
                new YarnMaster(
                    Submissions.termsOf(
                        submitted,
                        (container, node) ->
                            launches.of(submitted.getAMContainerSpec(), container, node)),
                    ticket))
        .compose(
            master ->
                vertx
                    .deployVerticle(
                        channel.host(master),
                        new DeploymentOptions().setClassLoader(getClass().getClassLoader()))
                    .onSuccess(
                        deployment ->
                            seat.left.future().onComplete(left -> vertx.undeploy(deployment)))
                    .compose(deployment -> connect(app, channel, seat, lose))
                    .compose(connected -> master.recovered())
                    .map(own -> new Hosted(master, new ContextLoop(own), launches)))
        .onComplete(seat.ready::tryComplete, lose::accept);
  }

  private Future<?> connect(Live app, MasterChannel channel, Seat seat, Consumer<Throwable> lose) {
    AppRequest request = AppRequest.of(app.owner(), app.id());
    return external
        .attach(request)
        .compose(
            attempt ->
                external
                    .listen(request, attempt, channel::deliver, lose::accept)
                    .onSuccess(
                        stop -> {
                          seat.left.future().onComplete(left -> stop.run());
                          channel.connect(
                              (number, call) ->
                                  external
                                      .call(request, attempt, number, call)
                                      .onFailure(lose::accept));
                        }));
  }

  /** Another master would only meet the same fault. */
  private Future<?> giveUp(Live app, Throwable cause) {
    AppRequest request = AppRequest.of(app.owner(), app.id());
    return external
        .attach(request)
        .compose(
            attempt ->
                external.call(
                    request,
                    attempt,
                    1,
                    new MasterCall.Finish(
                        Outcome.failed(
                            1, "the YARN gateway cannot run it: " + IoErrors.describe(cause)))));
  }

  private void leave(AppId app, Seat seat, Refusal reason) {
    if (seats.remove(app, seat)) {
      seat.ready.tryFail(reason);
      seat.left.complete();
    }
  }
}
