package io.weft.sdk;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Outcome;
import io.weft.api.Preemption;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.protocol.Blob;
import io.weft.protocol.MasterCall;
import io.weft.protocol.MasterEvent;
import io.weft.sdk.internal.MasterChannel;
import io.weft.sdk.internal.MasterSession;
import java.util.Set;

/**
 * The base of an ApplicationMaster, which asks for containers and decides what follows their exits.
 *
 * <p>A master may die at any time. The next one starts from the last {@link #checkpoint}, and hears
 * again of every exit since. Asks belong to the app and are known by their keys, so a master that
 * answers the same exits with the same asks recovers without any code for it.
 *
 * <p>Handlers run on the verticle's context, and the methods here must be called on it. A handler
 * that throws fails this attempt. Calls are applied in order, and outlast a ResourceManager's
 * outage.
 */
public abstract class MasterVerticle extends VerticleBase {
  private MasterChannel channel;
  private MasterSession session;

  /** Called once, before any exit. */
  protected abstract void onStart(Attempt attempt);

  /** Called once for each container that ends, in the order in which they ended. */
  protected abstract void onExit(Container container, Exit exit);

  /**
   * Called after {@link #onStart}, and whenever the owner may have changed what the app should be.
   *
   * @param acceptedVersion the last version that a master accepted, or 0
   */
  protected void onRevision(Revision revision, int acceptedVersion) {}

  /**
   * In an app with services, called when a container is granted, becomes ready or is told to stop.
   * A state may be repeated, and one that has passed may be skipped.
   */
  protected void onChange(Container container) {}

  /** In an app with services, called with all the nodes that are being emptied. */
  protected void onDraining(Set<String> nodes) {}

  /**
   * Called when the cluster needs room back, perhaps several times. The master may save its work
   * and {@link #giveBack} these containers or others. Unless it overrides this, it gives back
   * these.
   */
  protected void onPreemption(Preemption notice) {
    notice.containers().forEach(this::giveBack);
  }

  /** Asks for containers. The future fails with a {@link Refusal} if no node can ever fit them. */
  protected final Future<Void> ask(Ask ask) {
    return session.call(new MasterCall.AddAsk(ask));
  }

  /** Withdraws what is left of an ask. Containers may be granted until the future completes. */
  protected final Future<Void> cancel(String askKey) {
    return session.call(new MasterCall.CancelAsk(askKey));
  }

  /** Stops a container with its grace. Its exit follows. */
  protected final Future<Void> stopContainer(ContainerId container) {
    return session.call(new MasterCall.StopContainer(container));
  }

  /**
   * Stops a container after a notice of preemption. It has what is left of the grace, and then
   * exits as {@link ExitCause#PREEMPTED}. Nothing happens if the room is no longer needed.
   */
  protected final Future<Void> giveBack(ContainerId container) {
    return session.call(new MasterCall.GiveBack(container));
  }

  /** Says that the app now is as a revision wants it. Later failures revert to this one. */
  protected final Future<Void> accept(Revision revision) {
    return session.call(new MasterCall.AcceptRevision(revision.number()));
  }

  /** Gives up a revision's version. The app reverts to the last accepted one, or else fails. */
  protected final Future<Void> reject(Revision revision, String reason) {
    return session.call(new MasterCall.RejectVersion(revision.version(), reason));
  }

  /**
   * Saves up to 1 MiB of state, which must account for every exit that {@link #onExit} has been
   * given.
   */
  protected final Future<Void> checkpoint(Buffer state) {
    return session.call(
        new MasterCall.SaveCheckpoint(new Blob(state.getBytes()), session.exitsDelivered()));
  }

  /** Ends the app, which stops its containers and this master. */
  protected final Future<Void> finish(Outcome outcome) {
    return session.call(new MasterCall.Finish(outcome));
  }

  /** A clock that never goes back, for measuring time. In the simulator it shows virtual time. */
  protected final long uptimeMillis() {
    return channel.uptimeMillis();
  }

  @Override
  public final Future<?> start() {
    channel = MasterChannel.of(context);
    session =
        new MasterSession(registered -> onStart(new Attempt(registered)), this::onExit, this::hear);
    channel.open(session);
    return Future.succeededFuture();
  }

  private void hear(MasterEvent news) {
    if (news instanceof MasterEvent.Revised revised) {
      onRevision(revised.revision(), revised.acceptedVersion());
    } else if (news instanceof MasterEvent.Changed changed) {
      onChange(changed.container());
    } else if (news instanceof MasterEvent.Draining draining) {
      onDraining(Set.copyOf(draining.nodes()));
    } else if (news instanceof MasterEvent.Preempting preempting) {
      onPreemption(preempting.notice());
    }
  }
}
