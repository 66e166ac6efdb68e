package io.weft.controller;

import io.vertx.core.Future;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.engine.Engine;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.journal.LeaderLease;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Loop;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Everything that a ResourceManager runs while it is active: the engine, its timer, and the
 * sessions and streams that receive its effects. Nothing here outlives the epoch.
 */
final class ActiveController {
  private static final Logger LOG = LoggerFactory.getLogger(ActiveController.class);
  private static final long TICK_MILLIS = 200;

  private final Loop loop;
  private final Controller.Setup setup;
  private final ClusterState state;
  private final EngineLoop engine;
  private final NodeSessions sessions;
  private final Followers followers;
  private final AttachedApps attached;
  private final ExternalMasterStreams masterStreams;
  private final OperatorAlerts operatorAlerts;

  /**
   * Whether there are no apps or schedules. Only the nodes' silence then needs watching, so ticks
   * can be rarer.
   */
  private final BooleanSupplier isIdle;

  private final Map<Effect.Alert, String> alerts = new ConcurrentSkipListMap<>();
  private boolean ended;

  ActiveController(
      Loop loop,
      Transport transport,
      Controller.Setup setup,
      LeaderLease lease,
      Consumer<Throwable> onFatal) {
    EngineLimits limits = setup.limits();
    this.loop = loop;
    this.setup = setup;
    this.state = lease.state();
    this.isIdle =
        () -> state.appIndex().unsettled().isEmpty() && state.tenants().schedules().all().isEmpty();
    this.engine =
        new EngineLoop(
            loop,
            new Engine(lease.state(), lease.epoch(), setup.schedulers(), limits),
            lease,
            limits.state().queuedBytes(),
            this::execute,
            onFatal);
    this.followers = new Followers(loop, engine);
    this.masterStreams = new ExternalMasterStreams(loop, engine);
    this.sessions =
        new NodeSessions(
            loop,
            transport,
            engine,
            new Frame.Welcome(
                lease.epoch(),
                setup.blobUrl(),
                limits.heartbeatMillis(),
                limits.nodeTimeout().toMillis()),
            limits.state().queuedBytes());
    this.operatorAlerts = new OperatorAlerts(loop, engine, setup.id(), setup.alerting());
    this.attached = new AttachedApps(loop, engine, sessions);
    engine.decide(
        (current, now) ->
            current.withManagers(
                managers -> managers.recordActivation(setup.id(), lease.epoch(), now)));
    raiseFeatureLevel();
    sessions.announceTo(
        state.nodes().stream().filter(node -> !node.isLost()).map(Node::profile).toList());
    scheduleTick();
  }

  EngineLoop engine() {
    return engine;
  }

  /** A spec must not be refused for a level that would have risen at the next tick. */
  <R> Future<R> decide(EngineCall<R> call) {
    if (state.featureLevel() < FeatureLevel.LATEST) {
      raiseFeatureLevel();
    }
    return engine.decide(call);
  }

  NodeSessions sessions() {
    return sessions;
  }

  Followers followers() {
    return followers;
  }

  AttachedApps attached() {
    return attached;
  }

  ExternalMasterStreams masterStreams() {
    return masterStreams;
  }

  List<String> alerts() {
    return List.copyOf(alerts.values());
  }

  void end(Refusal reason) {
    ended = true;
    engine.stop(reason);
    sessions.endAll();
    followers.dropAll(reason);
    masterStreams.dropAll(reason);
  }

  /**
   * Each tick schedules the next. A periodic timer would follow a pause with a burst of short
   * ticks.
   */
  private void scheduleTick() {
    long sinceMillis = loop.uptimeMillis();
    loop.after(
        isIdle.getAsBoolean()
            ? Math.max(TICK_MILLIS, setup.limits().heartbeatMillis())
            : TICK_MILLIS,
        () -> {
          if (!ended) {
            long elapsedMillis = loop.uptimeMillis() - sinceMillis;
            scheduleTick();
            engine.decide(
                (current, now) -> {
                  current.onHeartbeats(sessions.collectHeartbeats());
                  return current.tick(elapsedMillis, now);
                });
            raiseFeatureLevel();
            operatorAlerts.tick();
          }
        });
  }

  private void raiseFeatureLevel() {
    int common = setup.commonFeatureLevel().getAsInt();
    if (common > state.featureLevel()) {
      engine.decide(
          (current, now) ->
              current.withManagers(managers -> managers.raiseFeatureLevel(common, now)));
    }
  }

  private void execute(Effect effect) {
    if (effect instanceof Effect.WakeFollowers wake) {
      followers.wake(wake.app());
    } else if (effect instanceof Effect.StartContainer start) {
      attached.beforeStart(start.grant());
      sessions.start(start.grant());
    } else if (effect instanceof Effect.SendOrder send) {
      sessions.send(send.node(), send.order());
    } else if (effect instanceof Effect.NotifyExternalMaster notification) {
      masterStreams.send(notification);
    } else if (effect instanceof Effect.EndSession end) {
      LOG.warn(
          "node {} is lost: it was silent for over {}",
          end.node(),
          Durations.format(setup.limits().nodeTimeout()));
      sessions.end(end.node());
    } else if (effect instanceof Effect.RaiseAlert alert) {
      LOG.error("alert: {}", alert.message());
      alerts.put(alert.kind(), alert.message());
    } else if (effect instanceof Effect.ClearAlert cleared) {
      LOG.info("the alert is over");
      alerts.remove(cleared.kind());
    } else {
      throw new IllegalArgumentException("no rule carries out " + effect);
    }
  }
}
