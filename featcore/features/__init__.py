"""From one photo to its keypoints and descriptors.

Others may use the records in `keypoints` and the `extractor.Extractor` interface. Its kinds are a
`pairing` of one of the `detectors` with one of the `descriptors`, both listed in `table`, and
`precomputed` features that a user brings. Only `opencv` handles `cv2.KeyPoint`.
"""
