package io.weft.protocol.report;

import java.util.List;

/**
 * One line of an app's event stream. It holds states and not changes, so two updates can be merged.
 *
 * @param app the app as it now stands
 * @param containers those that changed; at first, all
 * @param last whether the app and all its containers have ended, and so the stream
 */
public record AppUpdate(AppReport app, List<ContainerReport> containers, boolean last) {}
