export { clientSettings, firstToAnswer } from './client.ts';
export { CLOSED_BY_BROKER, faultIn, type KafkaFault } from './faults.ts';
export {
  type BrokerAddress,
  brokerAddress,
  brokerFaults,
  brokerList,
  type KafkaAuth,
  type KafkaBrokers,
  kafkaAuth,
  kafkaBrokers,
  topicFaults,
} from './options.ts';
export { tlsFaults } from './tls.ts';
