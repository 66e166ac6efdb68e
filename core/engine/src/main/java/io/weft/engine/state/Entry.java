package io.weft.engine.state;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.protocol.Blob;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Pin;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.Revocation;
import io.weft.protocol.SecretId;
import io.weft.protocol.Tagged;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.TypeName;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.report.EventReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A fact in the journal. Applying an entry decides nothing, so it gives the same state everywhere.
 */
@Tagged
public sealed interface Entry {
  /** An entry that changes one app, and nothing else. */
  interface OfApp {
    AppId app();
  }

  /** If {@code rerunOf} is set, the app runs only the tasks that did not succeed in that app. */
  record AppSubmitted(
      AppId app,
      String user,
      List<String> groups,
      String queue,
      int priority,
      AppSpec spec,
      MasterSpec master,
      @Nullable String idempotencyKey,
      long atMillis,
      @Nullable Origin rerunOf,
      @Nullable ScheduledRun scheduled)
      implements Entry {
    /** How many of the spec's tasks a rerun leaves out, since they had already succeeded. */
    long inheritedTasks() {
      return rerunOf == null ? 0 : rerunOf.succeeded();
    }

    AppSubmitted movedTo(String otherQueue, int otherPriority) {
      return new AppSubmitted(
          app,
          user,
          groups,
          otherQueue,
          otherPriority,
          spec,
          master,
          idempotencyKey,
          atMillis,
          rerunOf,
          scheduled);
    }
  }

  /**
   * An ended app, and how many tasks are inherited from it.
   *
   * @param repeated the groups that run again whole, and so inherit nothing
   * @param byGroup how many tasks each group inherits
   */
  record Origin(AppId app, long succeeded, List<String> repeated, Map<String, Integer> byGroup) {
    public Origin {
      // Version 1 stored neither.
      repeated = requireNonNullElse(repeated, List.of());
      byGroup = requireNonNullElse(byGroup, Map.of());
    }
  }

  /**
   * What makes an app a run of a schedule.
   *
   * @param due the time for which it runs, as its tasks read it
   * @param onRequest whether a user started it, and not the clock
   */
  record ScheduledRun(String due, boolean onRequest) {}

  record AppMoved(AppId app, String queue, int priority) implements Entry, OfApp {}

  /**
   * Each time limit of the app is now {@code total} longer than its launch says.
   *
   * @param keys the idempotency keys of the latest extensions
   */
  record AppExtended(AppId app, Duration total, List<String> keys) implements Entry, OfApp {}

  /**
   * A client has standard input. {@code reader} is the first attempt that may have read it, or 0.
   */
  record StdinOffered(AppId app, int reader) implements Entry, OfApp {}

  record AppRevised(AppId app, Revisions revisions) implements Entry, OfApp {}

  /**
   * The ask holds its launch only if the app's {@link Launches} do not have it yet.
   *
   * @param size the ask's size, as the scheduler has rounded it
   */
  record AskAdded(AppId app, Ask ask, Resources size, @Nullable Integer launchNumber)
      implements Entry, OfApp {}

  /** Drops the launches that no open ask and no live container of the app needs. */
  record LaunchesDropped(AppId app) implements Entry, OfApp {}

  record AskCancelled(AppId app, String key) implements Entry, OfApp {}

  /** Uses up the next index of an ask. If {@code askKey} is null, the container is the master's. */
  record ContainerGranted(
      AppId app, @Nullable String askKey, ContainerId container, String node, long atMillis)
      implements Entry {}

  /**
   * A master has chosen what a container runs. The entry holds the launch only if the app's {@link
   * Launches} do not have it yet.
   */
  record ContainerBound(
      ContainerId container, @Nullable Launch launch, @Nullable Integer launchNumber)
      implements Entry {}

  /** An external master begins an attempt. */
  record MasterAttached(AppId app) implements Entry, OfApp {}

  record ContainerStarted(ContainerId container, long pid, @Nullable Endpoint endpoint)
      implements Entry {}

  /** An instance with a check gets a second such entry when it has become {@code healthy}. */
  record ContainerReady(ContainerId container, boolean healthy) implements Entry {}

  record StopOrdered(ContainerId container, ExitCause cause) implements Entry {}

  record ContainerEnded(ContainerId container, Exit exit, long atMillis) implements Entry {}

  /** {@code source} is the hash of a URL. */
  record SourcePinned(AppId app, int version, String source, Pin pin) implements Entry, OfApp {}

  record CheckpointSaved(AppId app, Blob data, long exitsCovered) implements Entry, OfApp {}

  /** Drops old containers and asks, so that a long-lived app does not grow with every restart. */
  record HistoryTrimmed(AppId app, List<ContainerId> containers, List<String> asks)
      implements Entry, OfApp {}

  /** {@code cell} is the new value. If it is null, the key is removed. */
  @TypeName("CellWritten")
  record SharedValueWritten(String bus, SharedValue.Key key, @Nullable SharedValue cell)
      implements Entry {}

  /** Removes all entries of a shared map. It needs feature level 2. */
  record MapCleared(String bus, String map) implements Entry {}

  record CallAnswered(String bus, ContainerId caller, DataAnswer answer, long answeredBelow)
      implements Entry {}

  record AppEnded(AppId app, Outcome outcome, long atMillis) implements Entry {}

  record AppForgotten(AppId app) implements Entry {}

  /** {@code removal} is set if the dropped logs are gone for good, and not merely merged. */
  record LogsChanged(
      AppId app,
      List<String> dropped,
      List<AppLogs.Bundle> added,
      AppLogs.@Nullable Removal removal)
      implements Entry {}

  /** {@code bytes} is 0 if the user only renewed the claim, and transferred nothing. */
  record Uploaded(String user, String sha256, long bytes, long atMillis) implements Entry {}

  record UploadsLapsed(long untilMillis) implements Entry {}

  /**
   * The user gives up the claims on these uploads, which still count against the hourly allowance.
   */
  record UploadsReleased(String user, List<String> uploads) implements Entry {}

  /** A live container's outputs or checkpoint are on a majority of the disks. */
  record OutputStored(ContainerId container, String sha256, long bytes) implements Entry {}

  /** The sizes of blobs, by hash. */
  record BlobsMeasured(Map<String, Long> bytes) implements Entry {}

  record Revoked(Revocation revocation) implements Entry {}

  /** The secret counts against the memory of the user who set it. */
  record SecretSet(SecretId id, String value, String setBy, long atMillis) implements Entry {
    @Override
    public String toString() {
      return "the setting of " + id;
    }
  }

  /** Of its owner's own secrets, an app that has a group gets only those with these names. */
  record SecretsShared(AppId app, List<String> names) implements Entry, OfApp {}

  record SecretDeleted(SecretId id) implements Entry {}

  /** Adds a schedule, or replaces the one with the same key. */
  record ScheduleSet(StoredSchedule schedule) implements Entry {}

  record ScheduleAdvanced(StoredSchedule.Key key, ScheduleProgress progress) implements Entry {}

  record ScheduleDeleted(StoredSchedule.Key key) implements Entry {}

  record TokenRecorded(TokenFacts token) implements Entry {}

  /** The tokens with these ids have expired, or their records make room for others. */
  record TokensDropped(List<String> ids) implements Entry {}

  /** An administrator has removed the member that has this id in the journal's group. */
  record MemberRemoved(String voter) implements Entry {}

  /**
   * A service that some app uses has got its stable address, or that address has changed its ports.
   */
  record AddressAssigned(StableAddress address) implements Entry {}

  record AddressReleased(StableAddress.Key service) implements Entry {}

  record AlertQueued(Delivery delivery) implements Entry {}

  /** An alert was delivered, or given up. */
  record AlertRemoved(String id) implements Entry {}

  /** Opens an incident, or replaces the incident with the same key. */
  record IncidentChanged(Incident incident) implements Entry {}

  record IncidentClosed(Incident.Key key) implements Entry {}

  record QueuesApplied(String scheduler, QueueConfig config) implements Entry {}

  /** Every ResourceManager has this level, so specs may use it. The level never falls. */
  record FeatureLevelRaised(int level) implements Entry {}

  record NodeJoined(NodeProfile profile) implements Entry {}

  /** {@code byMillis} is the drain's deadline. If it is null, the node takes work again. */
  record DrainChanged(String node, @Nullable Long byMillis) implements Entry {}

  record NodeLost(String node, long atMillis) implements Entry {}

  record NodeForgotten(String node) implements Entry {}

  /** For each per-node service of the app, the node of each index. */
  record SlotsAssigned(AppId app, Map<String, Map<Integer, String>> byService)
      implements Entry, OfApp {}

  /** Adds a volume, or replaces the volume with the same id. */
  record VolumeChanged(Volume volume) implements Entry {}

  /** Drops the record of a deleted volume. */
  record VolumeForgotten(String id) implements Entry {}

  /**
   * {@code owner} is the user whose share of the {@link EventLog} the event counts against, if any.
   */
  @TypeName("Noted")
  record EventRecorded(EventReport event, @Nullable String owner) implements Entry {}
}
