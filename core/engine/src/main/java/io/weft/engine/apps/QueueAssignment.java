package io.weft.engine.apps;

import io.weft.api.AppSpec;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which queue an app is in, and at what priority. */
public final class QueueAssignment {
  private final Ledger ledger;
  private final Allocator allocator;

  public QueueAssignment(Ledger ledger, Allocator allocator) {
    this.ledger = ledger;
    this.allocator = allocator;
  }

  /** An app is placed as its owner's, whoever submits it. */
  String queueFor(Proposal proposal) {
    AppSpec spec = proposal.spec();
    Submission submission =
        new Candidate(
            null,
            spec.name(),
            proposal.owner(),
            proposal.ownersGroups(),
            Optional.ofNullable(spec.queue()),
            false,
            allocator);
    String queue = allocator.policy().place(submission);
    allocator.policy().admit(submission, queue);
    App earlier = proposal.earlier();
    if (spec.queue() != null
        && !proposal.isResubmitted()
        && (earlier == null || !queue.equals(earlier.queue()))) {
      requireOwnAccess(proposal.caller(), proposal.owner(), spec.name(), queue);
    }
    return queue;
  }

  /**
   * Moves an app to another queue. The placement rules for new apps do not apply, so the queue must
   * exist.
   */
  public void move(Caller caller, App app, String name, long nowMillis) {
    requireLive(app);
    String queue = existing(name);
    if (queue.equals(app.queue())) {
      return;
    }
    // The owner may have left a group since the submit, so their present groups count.
    List<String> groups =
        caller.user().equals(app.user()) ? caller.groups() : app.submitted().groups();
    allocator.policy().admit(candidate(caller, app, groups, name), queue);
    requireOwnAccess(caller, app.user(), app.spec().name(), queue);
    allocator.sizes().checkMove(app, queue);
    ledger.record(
        new Entry.AppMoved(app.id(), queue, allocator.policy().priority(queue, app.priority())),
        app.id());
    ledger.events().recordAction(caller, "moved", app, "was moved to " + queue, nowMillis);
  }

  /**
   * Asks the scheduler plugin whether the caller may use the app's queue. An app whose owner has
   * lost access keeps running, but may not grow or change there.
   */
  void requireAccess(Caller caller, App app) {
    List<String> groups =
        isColleague(caller, app.user())
            ? Stream.concat(app.submitted().groups().stream(), caller.groups().stream())
                .distinct()
                .toList()
            : caller.groups();
    requireNotForbidden(candidate(caller, app, groups, app.queue()), app.queue());
  }

  /** A colleague must not get into a queue through the owner's name. */
  private void requireOwnAccess(Caller caller, String owner, String appName, String queue) {
    if (isColleague(caller, owner)) {
      requireNotForbidden(
          new Candidate(
              null, appName, caller.user(), caller.groups(), Optional.of(queue), false, allocator),
          queue);
    }
  }

  private static boolean isColleague(Caller caller, String owner) {
    return caller.role() != Caller.Role.ADMIN && !caller.user().equals(owner);
  }

  private void requireNotForbidden(Candidate candidate, String queue) {
    try {
      allocator.policy().admit(candidate, queue);
    } catch (Refusal refusal) {
      // Other refusals are about admitting one more app, which is not what is asked here.
      if (refusal.kind() == Refusal.Kind.FORBIDDEN) {
        throw refusal;
      }
    }
  }

  public void prioritize(Caller caller, App app, int requested, long nowMillis) {
    requireLive(app);
    int priority = allocator.policy().priority(app.queue(), requested);
    if (priority != app.priority()) {
      ledger.record(new Entry.AppMoved(app.id(), app.queue(), priority), app.id());
      ledger
          .events()
          .recordAction(
              caller, "prioritized", app, "was given the priority " + priority, nowMillis);
    }
  }

  private Candidate candidate(Caller caller, App app, List<String> groups, String queue) {
    return new Candidate(
        app,
        app.spec().name(),
        app.user(),
        groups,
        Optional.of(queue),
        caller.role() == Caller.Role.ADMIN,
        allocator);
  }

  /**
   * Finds a leaf queue by its path, with or without the root, or else by a last part that only one
   * queue has.
   */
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
    if (app.isProxy()) {
      throw new Refusal(Refusal.Kind.CONFLICT, app.id() + " runs the proxies, and is in no queue");
    }
  }

  /**
   * What the scheduler plugin sees of an app that wants a queue. {@code moving} is null for a new
   * app.
   */
  private record Candidate(
      @Nullable App moving,
      String appName,
      String user,
      List<String> groups,
      Optional<String> requestedQueue,
      boolean isMovedByAdministrator,
      Allocator allocator)
      implements Submission {
    @Override
    public Optional<QueueInfo> queue(String path) {
      return allocator.scheduler().queue(path);
    }

    @Override
    public int otherApps() {
      return queue(QueueInfo.ROOT).orElseThrow().apps() - (moving == null ? 0 : 1);
    }
  }
}
