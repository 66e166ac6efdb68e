package io.weft.controller;

import io.weft.engine.alerts.AlertManager;
import io.weft.engine.alerts.ManagerHealth;
import io.weft.engine.decision.Decision;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.protocol.Loop;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells the engine how the ResourceManagers are, and posts the alerts that are for the operators.
 */
final class OperatorAlerts {
  private interface Call {
    List<AlertManager.OperatorPost> on(AlertManager alerts, long nowMillis);
  }

  private final Loop loop;
  private final EngineLoop engine;
  private final String id;
  private final Controller.Alerting setup;

  OperatorAlerts(Loop loop, EngineLoop engine, String id, Controller.Alerting setup) {
    this.loop = loop;
    this.engine = engine;
    this.id = id;
    this.setup = setup;
  }

  void tick() {
    decide((alerts, now) -> alerts.watchCluster(health(), now));
  }

  private void decide(Call call) {
    engine
        .decide(
            (current, now) -> {
              Decision<List<AlertManager.OperatorPost>> decision =
                  current.withAlerts(alerts -> call.on(alerts, now));
              decision.reply().stream()
                  .filter(AlertManager.OperatorPost::urgent)
                  .forEach(this::send);
              return decision;
            })
        .onSuccess(posts -> posts.stream().filter(post -> !post.urgent()).forEach(this::send));
  }

  private void send(AlertManager.OperatorPost due) {
    String alert = due.post().id();
    setup
        .sender()
        .post(due.post())
        .onSuccess(
            result ->
                loop.execute(
                    () -> decide((alerts, now) -> alerts.onOperatorPosted(alert, result, now))));
  }

  /**
   * The quorum's status stands still while the journal waits for room, so this member's disk is
   * asked.
   */
  private ManagerHealth health() {
    QuorumStatus quorum = setup.quorum().get();
    List<ManagerHealth.Member> members = new ArrayList<>();
    members.add(new ManagerHealth.Member(id, true, setup.lowDisk().get().orElse(null)));
    for (QuorumStatus.Member other : quorum.members()) {
      MemberInfo info = other.info();
      if (!other.name().equals(id)) {
        members.add(
            new ManagerHealth.Member(
                other.name(), other.reachable(), info == null ? null : info.lowDisk()));
      }
    }
    return new ManagerHealth(id, quorum.groupSize() == 1, quorum.obstacle(), members);
  }
}
