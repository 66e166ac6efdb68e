package io.weft.container;

import io.vertx.core.Deployable;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.sdk.internal.MasterChannel;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Carries a master's calls and events over the link to its NodeManager. Use this class only on the
 * link's context.
 */
final class MasterLink {
  private final NodeLink link;
  private final MasterChannel channel;
  private boolean deployed;
  private boolean online;
  private long connections;

  MasterLink(NodeLink link, Consumer<Throwable> onFailure) {
    this.link = link;
    this.channel =
        new MasterChannel(() -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()), true, onFailure);
  }

  Deployable host(Deployable master) {
    return channel.host(master);
  }

  void onDeployed() {
    deployed = true;
    connect();
  }

  void receive(ToContainer message) {
    if (message instanceof ToContainer.Online || message instanceof ToContainer.Offline) {
      online = message instanceof ToContainer.Online;
      connect();
    } else if (message instanceof ToContainer.ToMaster toMaster && deployed) {
      channel.deliver(toMaster.event());
    }
  }

  /**
   * Gives the master a new connection, if it can have one. Calls of an earlier connection are
   * dropped, since they could overtake the calls that the new connection repeats.
   */
  private void connect() {
    long own = ++connections;
    if (deployed && online) {
      channel.connect(
          (number, call) ->
              link.context()
                  .runOnContext(
                      now -> {
                        if (own == connections) {
                          link.send(new ToNode.FromMaster(number, call));
                        }
                      }));
    }
  }
}
