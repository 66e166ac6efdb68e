package io.weft.engine.state;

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
import io.weft.protocol.QueueConfig;
import io.weft.protocol.Revocation;
import io.weft.protocol.Tagged;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.report.EventReport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A fact in the journal. Applying one decides nothing, so it gives the same state everywhere. */
@Tagged
public sealed interface Entry {
  /** With {@code rerunOf}, it runs only the tasks that did not succeed there. */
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
      @Nullable Origin rerunOf)
      implements Entry {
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
          rerunOf);
    }
  }

  /** An ended app, and how many tasks are inherited from it. */
  record Origin(AppId app, long succeeded) {}

  record AppMoved(AppId app, String queue, int priority) implements Entry {}

  record AppRevised(AppId app, Revisions revisions) implements Entry {}

  /** {@code size} is the ask's, as the scheduler has rounded it. */
  record AskAdded(AppId app, Ask ask, Resources size) implements Entry {}

  record AskCancelled(AppId app, String key) implements Entry {}

  /** Uses up the next index of an ask, or with no key, grants the master's container. */
  record ContainerGranted(
      AppId app, @Nullable String askKey, ContainerId container, String node, long atMillis)
      implements Entry {}

  record ContainerBound(ContainerId container, Launch launch) implements Entry {}

  /** A master outside the cluster begins an attempt. */
  record MasterAttached(AppId app) implements Entry {}

  record ContainerStarted(ContainerId container, long pid, @Nullable Endpoint endpoint)
      implements Entry {}

  record ContainerReady(ContainerId container) implements Entry {}

  record StopOrdered(ContainerId container, ExitCause cause) implements Entry {}

  record ContainerEnded(ContainerId container, Exit exit, long atMillis) implements Entry {}

  record CheckpointSaved(AppId app, Blob data, long exitsCovered) implements Entry {}

  /** Keeps an app that lives for years from growing with every restart. */
  record HistoryTrimmed(AppId app, List<ContainerId> containers, List<String> asks)
      implements Entry {}

  /** With no cell, it removes the key. */
  record CellWritten(String bus, Cell.Key key, @Nullable Cell cell) implements Entry {}

  record CallAnswered(String bus, ContainerId caller, DataAnswer answer, long answeredBelow)
      implements Entry {}

  record AppEnded(AppId app, Outcome outcome, long atMillis) implements Entry {}

  record AppForgotten(AppId app) implements Entry {}

  /** It has a {@code removal} if the logs that it drops are gone, and not only merged. */
  record LogsChanged(
      AppId app,
      List<String> dropped,
      List<LogShelf.Bundle> added,
      LogShelf.@Nullable Removal removal)
      implements Entry {}

  /** {@code bytes} is 0 where the user only showed that they still want it. */
  record Uploaded(String user, String sha256, long bytes, long atMillis) implements Entry {}

  record UploadsLapsed(long untilMillis) implements Entry {}

  record Revoked(Revocation revocation) implements Entry {}

  record QueuesApplied(String scheduler, QueueConfig config) implements Entry {}

  record NodeJoined(NodeProfile profile) implements Entry {}

  /** With no deadline, the node takes work again. */
  record DrainChanged(String node, @Nullable Long byMillis) implements Entry {}

  record NodeLost(String node, long atMillis) implements Entry {}

  record NodeForgotten(String node) implements Entry {}

  record Noted(EventReport event) implements Entry {}
}
