/**
 * The data that the pages show. {@link io.weft.web.view.LiveViews} streams each page's view, which
 * is a record that {@code Views} computes from the cluster's state. Only the pages read this JSON,
 * so a view may change, together with its JavaScript and {@code reports.d.ts}.
 */
@NullMarked
package io.weft.web.view;

import org.jspecify.annotations.NullMarked;
