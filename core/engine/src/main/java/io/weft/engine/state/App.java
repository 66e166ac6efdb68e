package io.weft.engine.state;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.FileRef;
import io.weft.api.Resources;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.protocol.MasterEvent;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An admitted app. */
public final class App {
  private final AppContainers containers = new AppContainers();
  private final LogShelf logs = new LogShelf();
  private final String busId;
  private final boolean watched;
  private AppSubmitted submitted;
  private Asks asks = new Asks();
  private Handover handover;
  private @Nullable Revisions revised;
  private @Nullable AppEnded ended;

  private int attachments;

  App(AppSubmitted submitted, Handover handover, int attachments) {
    this.attachments = attachments;
    this.submitted = submitted;
    this.handover = handover;
    this.watched = MasterEvent.Changed.isSentFor(submitted.spec());
    String bus = submitted.spec().bus();
    this.busId = bus == null ? id().toString() : user() + "/" + bus;
  }

  public AppId id() {
    return submitted.app();
  }

  public String user() {
    return submitted.user();
  }

  public String queue() {
    return submitted.queue();
  }

  public int priority() {
    return submitted.priority();
  }

  public Resources allocated() {
    return containers.allocated().value();
  }

  /** With the queue and the priority that it has now. */
  public AppSubmitted submitted() {
    return submitted;
  }

  /** The current one. */
  public AppSpec spec() {
    return revised == null ? submitted.spec() : revised.current().spec();
  }

  public Revisions revisions() {
    return revised == null ? Revisions.first(submitted.spec()) : revised;
  }

  /** A name leads to one bus only among the apps of one owner. */
  public String busId() {
    return busId;
  }

  public AppContainers containers() {
    return containers;
  }

  public LogShelf logs() {
    return logs;
  }

  public Asks asks() {
    return asks;
  }

  public Handover handover() {
    return handover;
  }

  public @Nullable AppEnded ended() {
    return ended;
  }

  /** How many of its spec's tasks it leaves out, since they had succeeded. */
  public long inheritedTasks() {
    return submitted.rerunOf() == null ? 0 : submitted.rerunOf().succeeded();
  }

  /** As {@link MasterEvent.Changed#isSentFor}, which is too slow to ask at each grant. */
  public boolean isWatched() {
    return watched;
  }

  /** How many masters outside the cluster it has had. */
  public int attachments() {
    return attachments;
  }

  public boolean hasEnded() {
    return ended != null;
  }

  /** Whether it waits for a container for its master. */
  public boolean needsMaster() {
    return !hasEnded() && !containers.hasMaster() && !submitted.master().isExternal();
  }

  /** Whether it has ended and holds nothing any more. */
  public boolean isSettled() {
    return hasEnded() && containers.liveCount() == 0;
  }

  public AppState state() {
    if (ended != null) {
      return ended.outcome().state();
    }
    return containers.workStarted() || (revised != null && revised.accepted() != null)
        ? AppState.RUNNING
        : AppState.PENDING;
  }

  /** The uploads that it names, and its tasks' outputs. */
  public Stream<String> uploads() {
    Revisions kept = revisions();
    return Stream.concat(
        Stream.of(kept.current(), kept.accepted(), kept.previous())
            .filter(Objects::nonNull)
            .flatMap(revision -> revision.spec().uploads().stream())
            .map(FileRef::sha256),
        containers.saved().stream());
  }

  void snapshot(Consumer<Image> images) {
    images.accept(
        new Image.AppImage(
            submitted,
            revised,
            ended,
            handover.checkpoint(),
            handover.exitsCovered(),
            handover.uncoveredExits(),
            attachments));
    asks.all()
        .forEach(
            each -> images.accept(new Image.AskImage(id(), each.ask(), each.size(), each.used())));
    containers.snapshot(images);
    if (!logs.bundles().isEmpty() || logs.removal() != null) {
      images.accept(
          new Image.EntryImage(
              new Entry.LogsChanged(id(), List.of(), logs.bundles(), logs.removal())));
    }
  }

  void attach() {
    attachments++;
  }

  void moveTo(String queue, int priority) {
    submitted = submitted.movedTo(queue, priority);
  }

  void revise(@Nullable Revisions revisions) {
    revised = revisions;
  }

  void end(AppEnded end) {
    ended = end;
    asks = new Asks();
    handover = Handover.empty();
  }
}
