package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.Revocation;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.AuditReport;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.FilesReport;
import io.weft.protocol.report.KnownTokenReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.StorageReport;
import io.weft.protocol.report.TokenReport;
import io.weft.protocol.report.UsageReport;
import io.weft.protocol.report.VolumeReport;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The calls of the HTTP API for operating a cluster. Most of them are for administrators. */
public final class OperatorCalls {
  private final ApiCalls calls;

  OperatorCalls(ApiCalls calls) {
    this.calls = calls;
  }

  /** Makes another ResourceManager active. The call does nothing once {@code epoch} is over. */
  public Future<ClusterReport> failOver(@Nullable String successor, long epoch) {
    return calls.post(
        "/cluster/failover?epoch=" + epoch + parameter("to", successor),
        Map.of(),
        ClusterReport.class);
  }

  /** With {@code force}, the member is removed although uploads may be lost with it. */
  public Future<ClusterReport> removeMember(String id, boolean force) {
    if (!id.matches("[^./\\s][^/\\s]*")) {
      throw Refusal.invalid("'" + id + "' names no ResourceManager; 'weft cluster' lists them");
    }
    return calls.delete(
        "/cluster/members/" + URLEncoder.encode(id, UTF_8) + "?force=" + force,
        ClusterReport.class);
  }

  public Future<QueueText> queueFile() {
    return calls.get("/queues/file", QueueText.class);
  }

  public Future<Void> backUp(Path file, BiConsumer<Long, Long> progress) {
    return calls.download("/cluster/backup", file, progress);
  }

  public Future<NodeReport> drain(String node, Duration deadline) {
    return calls.post(
        "/nodes/"
            + ApiClient.segment(node, "node")
            + "/drain?deadline="
            + Durations.format(deadline),
        Map.of(),
        NodeReport.class);
  }

  public Future<NodeReport> resume(String node) {
    return calls.post(
        "/nodes/" + ApiClient.segment(node, "node") + "/resume", Map.of(), NodeReport.class);
  }

  /** Returns the node as it was until it was forgotten. */
  public Future<NodeReport> forget(String node) {
    return calls.delete("/nodes/" + ApiClient.segment(node, "node"), NodeReport.class);
  }

  /** Lists one user's tokens or, with null, all that the caller may see. */
  public Future<List<KnownTokenReport>> tokens(@Nullable String user) {
    return calls
        .get("/tokens" + parameter("user", user).replaceFirst("&", "?"), KnownTokenReport[].class)
        .map(List::of);
  }

  public Future<TokenReport> createToken(Caller holder, @Nullable Duration life) {
    return calls.post(
        "/tokens",
        Map.of(
            "user",
            holder.user(),
            "groups",
            holder.groups(),
            "role",
            holder.role(),
            "expires",
            life == null ? "" : Durations.format(life)),
        TokenReport.class);
  }

  /** Revokes one token, given as itself or by its id, or else all tokens of a user. */
  public Future<Revocation> revoke(@Nullable String token, @Nullable String user) {
    return calls.post(
        "/tokens/revoke",
        Map.of("token", requireNonNullElse(token, ""), "user", requireNonNullElse(user, "")),
        Revocation.class);
  }

  public Future<FilesReport> yarnFiles() {
    return calls.post("/yarn/env", Map.of(), FilesReport.class);
  }

  public Future<List<UsageReport>> usage(Duration since) {
    return calls.get("/usage?since=" + Durations.format(since), UsageReport[].class).map(List::of);
  }

  public Future<List<StorageReport>> storage() {
    return calls.get("/storage", StorageReport[].class).map(List::of);
  }

  public Future<List<VolumeReport>> volumes() {
    return calls.get("/volumes", VolumeReport[].class).map(List::of);
  }

  /** With {@code force}, the volume is deleted although an instance then starts on an empty one. */
  public Future<VolumeReport> deleteVolume(String nameOrId, boolean force) {
    return calls.delete(
        "/volumes/" + ApiClient.segment(nameOrId, "volume") + "?force=" + force,
        VolumeReport.class);
  }

  /** Forgets an ended app. */
  public Future<StorageReport.OfApp> delete(AppId app) {
    return calls.delete("/apps/" + app, StorageReport.OfApp.class);
  }

  /** Returns the events of the cluster or of one app, the newest first. */
  public Future<List<EventReport>> events(@Nullable String app, int limit) {
    return calls
        .get("/events?limit=" + limit + parameter("app", app), EventReport[].class)
        .map(List::of);
  }

  /** Returns the audit log of the ResourceManager that answers, the newest line first. */
  public Future<List<AuditReport>> audit(@Nullable String user, int limit) {
    return calls
        .get("/audit?limit=" + limit + parameter("user", user), AuditReport[].class)
        .map(List::of);
  }

  static String parameter(String name, @Nullable String value) {
    return value == null ? "" : "&" + name + "=" + URLEncoder.encode(value, UTF_8);
  }
}
