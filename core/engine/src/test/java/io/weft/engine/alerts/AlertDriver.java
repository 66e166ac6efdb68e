package io.weft.engine.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.Webhook;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Plays the nodes, which hold each alert that they are told to post until the test answers it. */
final class AlertDriver {
  static final Caller ANN = new Caller("ann", List.of(), Caller.Role.USER);
  static final Caller BOB = new Caller("bob", List.of(), Caller.Role.USER);
  static final PostResult BUSY = PostResult.temporary("its receiver answered with HTTP 503");

  record Sent(String node, Post post) {
    JsonNode body() {
      return Codec.decode(post.body().getBytes(UTF_8), JsonNode.class);
    }

    String field(String name) {
      return body().path(name).asText();
    }
  }

  final EngineHarness cluster;
  final Map<String, NodeProfile> alive = new LinkedHashMap<>();

  AlertDriver(EngineLimits limits) {
    cluster = new EngineHarness(EngineHarness.BY_PRIORITY, limits);
  }

  static Webhook hook(String url, AlertEvent... on) {
    return on.length == 0 ? Webhook.of(url) : new Webhook(url, null, List.of(on));
  }

  void join(String node, String... labels) {
    join(
        new NodeProfile(
            node,
            "store",
            Resources.of(64 * Sizes.GIB, 64),
            "rack",
            List.of(labels),
            "none",
            "",
            1,
            ""));
  }

  void join(NodeProfile node) {
    alive.put(node.id(), node);
    cluster.join(
        node,
        cluster.state().findNode(node.id()).stream()
            .flatMap(known -> known.containers().stream())
            .map(id -> new NodeEvent.Started(id, 1, null))
            .toArray(NodeEvent[]::new));
  }

  void takeOver() {
    cluster.restart();
    List.copyOf(alive.values()).forEach(this::join);
  }

  AppId submit(Caller user, AppSpec spec) {
    return cluster.submit(new SubmitRequest(user, spec, MasterSpec.of(spec), null));
  }

  AppId submit(Caller user, Webhook... webhooks) {
    return submit(user, EngineHarness.spec("job", 0).withWebhooks(List.of(webhooks)));
  }

  void finish(AppId app, Outcome outcome) {
    cluster.call(cluster.master(app), new MasterCall.Finish(outcome));
  }

  AppId fail(Caller user, Webhook... webhooks) {
    AppId app = submit(user, webhooks);
    finish(app, Outcome.failed(3, "t exited with code 3"));
    return app;
  }

  /** Lets seconds pass, and returns the tries that nodes were told to make since the last call. */
  List<Sent> elapse(int seconds) {
    cluster.elapse(seconds, alive.keySet().toArray(String[]::new));
    List<Sent> sent = new ArrayList<>();
    for (Effect effect : cluster.takeEffects()) {
      if (effect instanceof Effect.SendOrder send
          && send.order() instanceof NodeOrder.PostAlert alert) {
        sent.add(new Sent(send.node(), alert.post()));
      }
    }
    return sent;
  }

  /** The one try that the next second brings. */
  Sent next() {
    List<Sent> sent = elapse(1);
    assertThat(sent).hasSize(1);
    return sent.get(0);
  }

  void answer(Sent sent, PostResult result) {
    cluster.send(sent.node(), new NodeEvent.AlertPosted(sent.post().id(), result));
  }

  /** Takes every alert that waits, and returns them in order. */
  List<Sent> deliverAll() {
    List<Sent> all = new ArrayList<>();
    for (List<Sent> sent = elapse(1); !sent.isEmpty(); sent = elapse(0)) {
      sent.forEach(each -> answer(each, PostResult.DELIVERED));
      all.addAll(sent);
    }
    return all;
  }

  Collection<Delivery> outbox() {
    return cluster.state().alerts().outbox();
  }
}
