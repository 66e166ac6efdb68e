package io.weft.protocol.report;

import java.util.List;

/**
 * One line of an app's event stream. An update holds states and not differences, so two updates can
 * be merged.
 *
 * @param app the app's current state
 * @param containers the containers that changed; in the first update, all of them
 * @param last whether the app and all its containers have ended, which ends the stream
 */
public record AppUpdate(AppReport app, List<ContainerReport> containers, boolean last) {}
