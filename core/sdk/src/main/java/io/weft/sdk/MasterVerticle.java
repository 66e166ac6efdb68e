package io.weft.sdk;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Outcome;
import io.weft.protocol.Blob;
import io.weft.protocol.MasterCall;
import io.weft.sdk.internal.MasterChannel;
import io.weft.sdk.internal.MasterSession;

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
  private MasterSession session;

  /** Called once, before any exit. */
  protected abstract void onStart(Attempt attempt);

  /** Called once for each container that ends, in the order in which they ended. */
  protected abstract void onExit(Container container, Exit exit);

  /** Asks for containers. The future fails with a {@link Refusal} if no node can ever fit them. */
  protected final Future<Void> ask(Ask ask) {
    return session.call(new MasterCall.AddAsk(ask));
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

  @Override
  public final Future<?> start() {
    MasterChannel channel = MasterChannel.of(context);
    session = new MasterSession(registered -> onStart(new Attempt(registered)), this::onExit);
    channel.open(session);
    return Future.succeededFuture();
  }
}
