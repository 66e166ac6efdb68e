package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppForgotten;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.engine.state.Entry.AskAdded;
import io.weft.engine.state.Entry.CheckpointSaved;
import io.weft.engine.state.Entry.ContainerEnded;
import io.weft.engine.state.Entry.ContainerGranted;
import io.weft.engine.state.Entry.ContainerStarted;
import io.weft.engine.state.Entry.NodeForgotten;
import io.weft.engine.state.Entry.NodeJoined;
import io.weft.engine.state.Entry.NodeLost;
import io.weft.engine.state.Image.AppImage;
import io.weft.engine.state.Image.AskImage;
import io.weft.engine.state.Image.ContainerImage;
import io.weft.engine.state.Image.Counters;
import io.weft.engine.state.Image.NodeImage;
import io.weft.protocol.NodeProfile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All apps, nodes and containers. Nothing here iterates in hash order, so every copy behaves alike.
 */
public final class ClusterState {
  private record SubmitKey(String user, @Nullable String idempotencyKey) {}

  private record Holder(App app, @Nullable String askKey) {}

  private final NavigableMap<AppId, App> apps = new TreeMap<>();
  private final NavigableMap<AppId, App> endedApps = new TreeMap<>();
  private final NavigableMap<String, Node> nodes = new TreeMap<>();
  private final Map<SubmitKey, App> appsByKey = new HashMap<>();
  private final Map<ContainerId, Holder> liveContainers = new HashMap<>();
  private Resources heldByMasters = Resources.NONE;
  private long lastApp;
  private long lastContainer;

  public Optional<App> findApp(AppId id) {
    return Optional.ofNullable(apps.get(id));
  }

  public App app(AppId id) {
    return requireNonNull(apps.get(id));
  }

  /** Oldest first. */
  public Collection<App> apps() {
    return Collections.unmodifiableCollection(apps.values());
  }

  /** Oldest first. */
  public Collection<App> endedApps() {
    return Collections.unmodifiableCollection(endedApps.values());
  }

  public Optional<App> findSubmitted(String user, String idempotencyKey) {
    return Optional.ofNullable(appsByKey.get(new SubmitKey(user, idempotencyKey)));
  }

  public Optional<Node> findNode(String id) {
    return Optional.ofNullable(nodes.get(id));
  }

  public Node node(String id) {
    return requireNonNull(nodes.get(id));
  }

  public Collection<Node> nodes() {
    return Collections.unmodifiableCollection(nodes.values());
  }

  public Optional<Container> findLive(ContainerId id) {
    return Optional.ofNullable(liveContainers.get(id))
        .map(holder -> holder.app().containers().get(id));
  }

  /** The ask behind a live task of an app that has not ended. */
  public Optional<Ask> askOf(ContainerId id) {
    Holder holder = holder(id);
    return Optional.ofNullable(holder.askKey()).flatMap(holder.app().asks()::find);
  }

  public Resources heldByMasters() {
    return heldByMasters;
  }

  public AppId nextAppId() {
    return new AppId(lastApp + 1);
  }

  public ContainerId nextContainerId(long epoch) {
    return new ContainerId(epoch, lastContainer + 1);
  }

  public void apply(Entry entry) {
    if (entry instanceof AppSubmitted submitted) {
      lastApp = submitted.app().number();
      add(new App(submitted, Handover.empty()));
    } else if (entry instanceof AskAdded added) {
      app(added.app()).asks().add(added.ask(), 0);
    } else if (entry instanceof ContainerGranted granted) {
      grant(granted);
    } else if (entry instanceof ContainerStarted started) {
      start(started);
    } else if (entry instanceof ContainerEnded ended) {
      release(ended);
    } else if (entry instanceof CheckpointSaved saved) {
      app(saved.app()).handover().save(saved.data(), saved.exitsCovered());
    } else if (entry instanceof AppEnded ended) {
      end(ended);
    } else if (entry instanceof AppForgotten forgotten) {
      forget(app(forgotten.app()));
    } else if (entry instanceof NodeJoined joined) {
      put(joined.profile(), null);
    } else if (entry instanceof NodeLost lost) {
      put(node(lost.node()).profile(), lost.atMillis());
    } else if (entry instanceof NodeForgotten forgotten) {
      nodes.remove(forgotten.node());
    } else {
      throw new IllegalArgumentException("no rule applies " + entry);
    }
  }

  public List<Image> snapshot() {
    List<Image> images = new ArrayList<>();
    images.add(new Counters(lastApp, lastContainer));
    nodes.values().forEach(node -> images.add(new NodeImage(node.profile(), node.lostAtMillis())));
    for (App app : apps.values()) {
      Handover handover = app.handover();
      images.add(
          new AppImage(
              app.submitted(),
              app.ended(),
              handover.checkpoint(),
              handover.exitsCovered(),
              handover.uncoveredExits()));
      app.asks()
          .all()
          .forEach(each -> images.add(new AskImage(app.id(), each.ask(), each.granted())));
      for (Container container : app.containers().all().values()) {
        Holder holder = liveContainers.get(container.id());
        images.add(new ContainerImage(container, holder == null ? null : holder.askKey()));
      }
    }
    return images;
  }

  public static ClusterState restore(List<Image> snapshot) {
    ClusterState state = new ClusterState();
    snapshot.forEach(state::restoreImage);
    return state;
  }

  private void restoreImage(Image image) {
    if (image instanceof Counters counters) {
      lastApp = counters.lastApp();
      lastContainer = counters.lastContainer();
    } else if (image instanceof NodeImage node) {
      put(node.profile(), node.lostAtMillis());
    } else if (image instanceof AppImage app) {
      add(
          new App(
              app.submitted(),
              new Handover(app.checkpoint(), app.exitsCovered(), app.uncoveredExits())));
      Optional.ofNullable(app.ended()).ifPresent(this::end);
    } else if (image instanceof AskImage ask) {
      app(ask.app()).asks().add(ask.ask(), ask.granted());
    } else if (image instanceof ContainerImage each) {
      add(each.container(), each.askKey());
    } else {
      throw new IllegalArgumentException("no rule restores " + image);
    }
  }

  private void put(NodeProfile profile, @Nullable Long lostAtMillis) {
    nodes.computeIfAbsent(profile.id(), id -> new Node(profile)).update(profile, lostAtMillis);
  }

  private void add(App app) {
    apps.put(app.id(), app);
    if (app.submitted().idempotencyKey() != null) {
      appsByKey.put(new SubmitKey(app.user(), app.submitted().idempotencyKey()), app);
    }
  }

  private void add(Container container, @Nullable String askKey) {
    App app = app(container.app());
    app.containers().put(container);
    if (container.exit() == null) {
      liveContainers.put(container.id(), new Holder(app, askKey));
      node(container.node()).hold(container);
      if (container.task() == null) {
        heldByMasters = heldByMasters.plus(container.resources());
      }
    }
  }

  private void end(AppEnded ended) {
    App app = app(ended.app());
    app.end(ended);
    endedApps.put(app.id(), app);
  }

  private void forget(App app) {
    apps.remove(app.id());
    endedApps.remove(app.id());
    appsByKey.remove(new SubmitKey(app.user(), app.submitted().idempotencyKey()));
  }

  private void grant(ContainerGranted granted) {
    App app = app(granted.app());
    Resources size = app.submitted().master().resources();
    Task task = null;
    if (granted.askKey() != null) {
      Asks.Progress used = app.asks().useOne(granted.askKey());
      size = used.ask().resources();
      task = used.ask().task(used.granted());
    }
    lastContainer = granted.container().number();
    add(
        new Container(
            granted.container(),
            app.id(),
            granted.node(),
            size,
            task,
            null,
            granted.atMillis(),
            null,
            null),
        granted.askKey());
  }

  private void start(ContainerStarted started) {
    AppContainers containers = holder(started.container()).app().containers();
    containers.put(advance(containers.get(started.container()), started.pid(), null, null));
  }

  private void release(ContainerEnded ended) {
    App app = holder(ended.container()).app();
    Container container = app.containers().get(ended.container());
    app.containers().put(advance(container, container.pid(), ended.atMillis(), ended.exit()));
    liveContainers.remove(container.id());
    node(container.node()).release(container);
    if (container.task() == null) {
      heldByMasters = heldByMasters.minus(container.resources());
    } else if (!app.hasEnded()) {
      app.handover().addExit(container.id());
    }
  }

  private Holder holder(ContainerId id) {
    return requireNonNull(liveContainers.get(id));
  }

  private static Container advance(
      Container from, @Nullable Long pid, @Nullable Long endedAtMillis, @Nullable Exit exit) {
    return new Container(
        from.id(),
        from.app(),
        from.node(),
        from.resources(),
        from.task(),
        pid,
        from.grantedAtMillis(),
        endedAtMillis,
        exit);
  }
}
