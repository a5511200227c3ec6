import { type Model, mountedVolumeKeys } from '../compose/model.js'
import { networksUsed } from '../site/clashes/subnets.js'

export interface External {
  kind: 'volume' | 'network'
  key: string
  name: string
}

const DOCKERS_OWN = ['bridge', 'host', 'none']

/** The volumes and networks that the model's services use, and that Compose does not create. */
export function externalsOf(model: Model): External[] {
  const [keys, networks] = [mountedVolumeKeys(model), networksUsed(model)]
  return [
    ...Object.entries(model.volumes ?? {}).flatMap(([key, { name, external }]): External[] =>
      external && keys.includes(key) ? [{ kind: 'volume', key, name }] : [],
    ),
    ...Object.entries(model.networks ?? {}).flatMap(([key, network]): External[] =>
      network.external && networks.includes(network) && !DOCKERS_OWN.includes(network.name)
        ? [{ kind: 'network', key, name: network.name }]
        : [],
    ),
  ]
}
