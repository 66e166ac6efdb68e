package io.weft.engine.apps;

import io.weft.api.Refusal;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Submission;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.protocol.Caller;
import io.weft.protocol.report.QueueReport;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides which queue an app is in, and at what priority. */
public final class QueueAssignment {
  private final Ledger ledger;
  private final Allocator allocator;

  public QueueAssignment(Ledger ledger, Allocator allocator) {
    this.ledger = ledger;
    this.allocator = allocator;
  }

  String queueFor(SubmitRequest request) {
    Submission submission =
        new Candidate(
            null,
            request.spec().name(),
            request.caller().user(),
            request.caller().groups(),
            Optional.ofNullable(request.spec().queue()),
            false,
            this);
    String queue = allocator.policy().place(submission);
    allocator.policy().admit(submission, queue);
    return queue;
  }

  /** The rules that place new apps have no say here, so the queue must exist. */
  public void move(Caller caller, App app, String name) {
    requireLive(app);
    String queue = existing(name);
    if (queue.equals(app.queue())) {
      return;
    }
    allocator
        .policy()
        .admit(
            new Candidate(
                app,
                app.spec().name(),
                app.user(),
                app.submitted().groups(),
                Optional.of(name),
                caller.role() == Caller.Role.ADMIN,
                this),
            queue);
    new SizeChecks(ledger.state(), allocator).checkMove(app, queue);
    ledger.record(
        new Entry.AppMoved(app.id(), queue, allocator.policy().priority(queue, app.priority())),
        app.id());
  }

  /** An app whose owner has lost access to its queue runs on, but may not grow or change there. */
  public void requireAccess(Caller caller, App app) {
    try {
      allocator
          .policy()
          .admit(
              new Candidate(
                  app,
                  app.spec().name(),
                  app.user(),
                  caller.groups(),
                  Optional.of(app.queue()),
                  caller.role() == Caller.Role.ADMIN,
                  this),
              app.queue());
    } catch (Refusal refusal) {
      // The queue's other rules are about taking in one more app.
      if (refusal.kind() == Refusal.Kind.FORBIDDEN) {
        throw refusal;
      }
    }
  }

  public void prioritize(App app, int requested) {
    requireLive(app);
    int priority = allocator.policy().priority(app.queue(), requested);
    if (priority != app.priority()) {
      ledger.record(new Entry.AppMoved(app.id(), app.queue(), priority), app.id());
    }
  }

  /** By its path, with or without the root, or else by a last part that only one has. */
  private String existing(String name) {
    String path = QueuePaths.fromRoot(name);
    List<String> found =
        allocator.scheduler().queue(path).isPresent()
            ? List.of(path)
            : allocator.scheduler().queues().stream()
                .map(QueueReport::name)
                .filter(each -> QueuePaths.lastPart(each).equals(name))
                .toList();
    if (found.size() != 1) {
      throw found.isEmpty()
          ? Refusal.notFound("there is no queue '" + name + "'; 'weft queues' lists them")
          : Refusal.invalid(
              "'"
                  + name
                  + "' could be "
                  + QueuePaths.list(found.stream())
                  + "; give its whole path");
    }
    if (!allocator.scheduler().queue(found.get(0)).orElseThrow().children().isEmpty()) {
      throw Refusal.invalid(
          found.get(0) + " holds other queues, and so takes no apps; name one of those");
    }
    return found.get(0);
  }

  private static void requireLive(App app) {
    if (app.hasEnded()) {
      throw new Refusal(Refusal.Kind.CONFLICT, app.id() + " has ended");
    }
  }

  /** {@code moving} is null for a new app. */
  private record Candidate(
      @Nullable App moving,
      String appName,
      String user,
      List<String> groups,
      Optional<String> requestedQueue,
      boolean isMovedByAdministrator,
      QueueAssignment owner)
      implements Submission {
    @Override
    public Optional<QueueInfo> queue(String path) {
      return owner.allocator.scheduler().queue(path);
    }

    @Override
    public int otherApps() {
      return queue(QueueInfo.ROOT).orElseThrow().apps() - (moving == null ? 0 : 1);
    }
  }
}
