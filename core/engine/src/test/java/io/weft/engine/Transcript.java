package io.weft.engine;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.state.Entry;
import io.weft.protocol.Grant;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A decision as lines of text: its entries, and then its effects on nodes and masters. */
final class Transcript {
  private Transcript() {}

  static String of(Decision<?> decision) {
    return Stream.concat(
            decision.entries().stream()
                .filter(entry -> !(entry instanceof Entry.EventRecorded))
                .map(entry -> "entry " + entry.getClass().getSimpleName() + " " + subject(entry)),
            decision.effects().stream().flatMap(Transcript::describe))
        .map(line -> line + "\n")
        .collect(Collectors.joining());
  }

  private static Object subject(Entry entry) {
    if (entry instanceof Entry.ContainerGranted granted) {
      return granted.container();
    }
    if (entry instanceof Entry.ContainerEnded ended) {
      return ended.container() + " " + ended.exit().cause();
    }
    if (entry instanceof Entry.NodeJoined joined) {
      return joined.profile().id();
    }
    try {
      return entry.getClass().getRecordComponents()[0].getAccessor().invoke(entry);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  private static Stream<String> describe(Effect effect) {
    if (effect instanceof Effect.StartContainer start) {
      Grant grant = start.grant();
      return Stream.of(
          "to "
              + grant.node()
              + ": start "
              + grant.id()
              + " as "
              + (grant.work() instanceof Grant.Command work ? work.task() : "master")
              + " of "
              + grant.app());
    }
    if (effect instanceof Effect.SendOrder send) {
      return Stream.of(describe(send.node(), send.order()));
    }
    if (effect instanceof Effect.RaiseAlert alert) {
      return Stream.of("alert: " + alert.message());
    }
    if (effect instanceof Effect.ClearAlert) {
      return Stream.of("all clear");
    }
    return effect instanceof Effect.EndSession end
        ? Stream.of("end the session of " + end.node())
        : Stream.of();
  }

  private static String describe(String node, NodeOrder order) {
    if (order instanceof NodeOrder.ToMaster message) {
      return "to " + message.container() + ": " + describe(message.event());
    }
    if (order instanceof NodeOrder.ToProxy told) {
      return "to " + told.container() + ": table " + told.update().number();
    }
    if (order instanceof NodeOrder.AttachVolumes || order instanceof NodeOrder.DeleteVolume) {
      return "to " + node + ": " + order;
    }
    if (order instanceof NodeOrder.Extend extend) {
      return "to "
          + node
          + ": give "
          + extend.container()
          + " "
          + Durations.format(extend.timeout());
    }
    if (order instanceof NodeOrder.PostAlert) {
      return "to " + node + ": post an alert";
    }
    if (order instanceof NodeOrder.AppOver over) {
      return "to " + node + ": " + over.app() + " is over";
    }
    if (order instanceof NodeOrder.ToBus news) {
      return "to " + news.containers() + " on " + node + ": " + describe(news.news());
    }
    if (order instanceof NodeOrder.DataAnswered answered) {
      return "to " + answered.container() + ": answer " + answered.answer().number();
    }
    return "to "
        + node
        + ": "
        + (order instanceof NodeOrder.Stop stop
            ? (!Duration.ZERO.equals(stop.grace()) ? "stop " : "kill ") + stop.container()
            : "forget " + ((NodeOrder.Forget) order).container());
  }

  private static String describe(RouteUpdate news) {
    if (news instanceof RouteUpdate.Snapshot snapshot) {
      return "has "
          + snapshot.live()
          + " with routes of "
          + snapshot.routes().stream().map(Routes::container).toList();
    }
    return news instanceof RouteUpdate.Changed changed
        ? "routes " + changed.routes().consumers().keySet() + " to " + changed.routes().container()
        : "loses " + ((RouteUpdate.Ended) news).container();
  }

  private static String describe(MasterEvent event) {
    if (event instanceof MasterEvent.Upstreams upstreams) {
      return "may use " + upstreams.available();
    }
    if (event instanceof MasterEvent.Granted granted) {
      return "granted " + granted.container().id();
    }
    if (event instanceof MasterEvent.Registered picture) {
      return "attempt %d, checkpoint of %d exits, exits %s, live %s"
          .formatted(
              picture.attempt(), picture.exitsCovered(), ids(picture.exits()), ids(picture.live()));
    }
    if (event instanceof MasterEvent.Answered answered) {
      return answered.problem() == null
          ? "ok"
          : answered.problem().kind() + " " + answered.problem().message();
    }
    if (event instanceof MasterEvent.NodeSlots slots) {
      return "slots " + slots.byService();
    }
    if (event instanceof MasterEvent.Revised revised) {
      return "revision %d wants version %d"
          .formatted(revised.revision().number(), revised.revision().version());
    }
    if (event instanceof MasterEvent.Preempting preempting) {
      return "give back " + preempting.notice().containers();
    }
    if (event instanceof MasterEvent.Draining draining) {
      return "draining " + draining.nodes();
    }
    if (event instanceof MasterEvent.Changed changed) {
      return "change of " + changed.container().id();
    }
    return "exit of " + ((MasterEvent.Exited) event).container().id();
  }

  private static List<ContainerId> ids(List<Container> containers) {
    return containers.stream().map(Container::id).toList();
  }
}
